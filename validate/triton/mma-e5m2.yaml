version: 1
description: Compiled by Triton 3.6.0
source: mma-e5m2.cubin
grid: [7, 5]
block: [64]
shared_bytes: 8192
buffers:
  A: {type: e5m2, shape: [200, 176], init: random, seed: 1}
  B: {type: e5m2, shape: [176, 144], init: random, seed: 2}
  C: {type: f16, shape: [200, 144]}
args: [A, B, C, 200, 144, 176, 0, 0]
