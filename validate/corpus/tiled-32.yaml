version: 1
description: 32x32 shared-memory tiles, accumulating in f16
source: simt.cu
kernel: tiled
flags: [-DTILE=32]
params: {M: 512, N: 512, K: 512}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 31) / 32, (M + 31) / 32]
block: [32, 32]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
