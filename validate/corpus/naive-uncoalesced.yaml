version: 1
description: One thread per element of C, with neighbouring lanes in different rows
source: simt.cu
kernel: naive
flags: [-DROW_FROM_X]
params: {M: 512, N: 512, K: 512}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(M + 31) / 32, (N + 7) / 8]
block: [32, 8]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
