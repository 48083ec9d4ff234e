version: 1
description: A few rows of A, with a warp a column and a shuffle reduction
source: skinny.cu
kernel: skinny
defines: [ROWS]
params: {M: 4, N: 512, K: 512, ROWS: M}
requires:
  - M <= 8 && ROWS == M
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 3) / 4]
block: [32, 4]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B^T
