version: 1
description: Warp tiles, with float operands and sums
source: simt.cu
kernel: warp_tiles
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0
  - N % 64 == 0
  - K % 16 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 64, M / 128]
block: [128]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
