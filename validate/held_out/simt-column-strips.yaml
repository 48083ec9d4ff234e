version: 1
description: Eight rows of one column a thread, with any shape
source: simt.cu
kernel: column_strips
params: {M: 512, N: 512, K: 512}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 63) / 64, (M + 63) / 64]
block: [512]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
