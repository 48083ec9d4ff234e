version: 1
description: mma.sync with half sums, 256 x 128 tiles and a banded block order
source: mma.cu
kernel: half_sums
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 512, N: 512, K: 512}
requires:
  - M % 256 == 0
  - N % 128 == 0
  - K % 32 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [M / 256 * (N / 128)]
block: [256]
shared_bytes: 3 * (256 + 128) * 40 * 2  # Stages of padded rows.
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B^T
