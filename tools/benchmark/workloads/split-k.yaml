version: 1
description: WMMA with K split over SPLITS blocks, which add their results with atomics
source: split-k.cu
params: {M: 256, N: 256, K: 8192, SPLITS: 16}
requires:
  - M % 64 == 0 && N % 64 == 0 && K % (32 * SPLITS) == 0
grid: [N / 64, M / 64, SPLITS]
block: [128]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f32, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
