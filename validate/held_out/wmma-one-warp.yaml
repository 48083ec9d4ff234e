version: 1
description: WMMA with one warp a block and half sums
source: wmma.cu
kernel: one_warp
params: {M: 512, N: 512, K: 512}
requires:
  - M % 32 == 0
  - N % 32 == 0
  - K % 16 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 32, M / 32]
block: [32]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B^T
