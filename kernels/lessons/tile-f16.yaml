version: 1
description: One tile on the tensor cores, with f16 sums
source: tile.cu
flags: [-DSUM=half]
params: {K: 16}
requires:
  - K % 16 == 0 && K < 1 << 26
grid: [1]
block: [32]
buffers:
  A: {type: f16, shape: [16, K], init: random, seed: 1}
  B: {type: f16, shape: [16, K], init: random, seed: 2}
  C: {type: f16, shape: [16, 16]}
args: [A, B, C, K]
gemm: C = A * B^T
