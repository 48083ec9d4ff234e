version: 1
description: Compiled by Triton 3.6.0
source: matmul.cubin
grid: [8, 6]
block: [256]
shared_bytes: 131072
buffers:
  A: {type: f16, shape: [1000, 528], init: random, seed: 1}
  B: {type: f16, shape: [528, 752], init: random, seed: 2}
  C: {type: f16, shape: [1000, 752]}
args: [A, B, C, 1000, 752, 528, 0, 0]
