version: 1
description: Compiled by Triton 3.6.0
source: matmul-e4m3.cubin
grid: [8, 6]
block: [256]
shared_bytes: 65536
buffers:
  A: {type: e4m3, shape: [1000, 528], init: random, seed: 1}
  B: {type: e4m3, shape: [528, 752], init: random, seed: 2}
  C: {type: f16, shape: [1000, 752]}
args: [A, B, C, 1000, 752, 528, 0, 0]
