version: 1
description: Compiled by Triton 3.6.0
source: wgmma-f16.ptx
grid: [2, 2]
block: [256]
shared_bytes: 49152
buffers:
  A: {type: f16, shape: [200, 176], init: random, seed: 1}
  B: {type: f16, shape: [176, 144], init: random, seed: 2}
  C: {type: f16, shape: [200, 144]}
args: [A, B, C, 200, 144, 176, 0, 0]
