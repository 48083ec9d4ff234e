version: 1
description: mma.sync, a swizzle and a cp.async pipeline
source: mma-pipelined.cu
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0
  - N % 128 == 0
  - K % 64 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 128, M / 128]
block: [128]
shared_bytes: 3 * (128 * 64 + 64 * 128) * 2
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
