version: 1
description: WMMA in 256 x 128 tiles, stored through shared memory
source: wmma.cu
kernel: large_tiles
params: {M: 512, N: 512, K: 512}
requires:
  - M % 256 == 0
  - N % 128 == 0
  - K % 32 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 128, M / 256]
block: [512]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
