version: 1
source: naive.ptx
params: {M: 4, N: 3, K: 5, alpha: 1.0, beta: 0.5}
requires: [M <= 32]
grid: [1, (N + 7) / 8]
block: [32, 8]
buffers:
  A: {type: f16, shape: [M, K], init: a.npy}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N], init: random, seed: 3}
args: [A, B, C, M, N, K, alpha, beta]
gemm: C = alpha * A * B + beta * C
