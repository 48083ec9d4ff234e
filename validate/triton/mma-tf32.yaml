version: 1
description: Compiled by Triton 3.6.0
source: mma-tf32.cubin
grid: [7, 5]
block: [128]
shared_bytes: 16384
buffers:
  A: {type: f32, shape: [200, 176], init: random, seed: 1}
  B: {type: f32, shape: [176, 144], init: random, seed: 2}
  C: {type: f32, shape: [200, 144]}
args: [A, B, C, 200, 144, 176, 0, 0]
