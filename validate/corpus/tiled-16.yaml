version: 1
description: 16x16 shared-memory tiles, accumulating in f16
source: simt.cu
kernel: tiled
params: {M: 512, N: 512, K: 512}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 15) / 16, (M + 15) / 16]
block: [16, 16]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
