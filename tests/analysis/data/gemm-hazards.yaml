source: gemm-hazards.cu
kernel: no_fill
params: {M: 32, N: 32, K: 32, X: 0}
grid: [N / 16, (M + 15) / 16]
block: [16, 16]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K, X]
gemm: C = A * B
