version: 1
description: Compiled by Triton 3.6.0
source: wgmma-bf16.cubin
grid: [4, 3]
block: [128]
shared_bytes: 24576
buffers:
  A: {type: bf16, shape: [200, 176], init: random, seed: 1}
  B: {type: bf16, shape: [176, 144], init: random, seed: 2}
  C: {type: bf16, shape: [200, 144]}
args: [A, B, C, 200, 144, 176, 0, 0]
