source: wmma-staged.cu
kernel: wmma_staged
params: {M: 512, N: 512, K: 512}
grid: [N / 128, M / 128]
block: [256]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f32, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
