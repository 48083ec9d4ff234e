version: 1
description: mma.sync with a two-stage cp.async pipeline and swizzled tiles
source: mma.cu
kernel: mma_pipelined
flags: [-DSTAGES=2]
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0 && N % 128 == 0 && K % 32 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 128, M / 128]
block: [256]
shared_bytes: 2 * 16384
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B^T
