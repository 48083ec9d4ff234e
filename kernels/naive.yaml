version: 1
description: One thread an element, with uncoalesced loads
source: naive.cu
params: {M: 512, N: 512, K: 512, alpha: 1.0, beta: 0.0}
requires:
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(M + 31) / 32, (N + 7) / 8]
block: [32, 8]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N], init: random, seed: 3}
args: [A, B, C, M, N, K, alpha, beta]
gemm: C = alpha * A * B + beta * C
