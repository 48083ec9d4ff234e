version: 1
description: One thread per element of C, with coalesced loads
source: simt.cu
kernel: naive
params: {M: 512, N: 512, K: 512}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 31) / 32, (M + 7) / 8]
block: [32, 8]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
