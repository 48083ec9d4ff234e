version: 1
description: 64 x 64 tiles in half2
source: simt.cu
kernel: half2_tiles
params: {M: 512, N: 512, K: 512}
requires:
  - M % 64 == 0
  - N % 64 == 0
  - K % 32 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 64, M / 64]
block: [256]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
