version: 1
description: WMMA with 32 x 8 x 16 fragments, for a narrow result
source: wmma.cu
kernel: tall_fragments
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0
  - N % 32 == 0
  - K % 64 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [M / 128, N / 32]
block: [128]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f32, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B^T
