version: 1
description: Compiled by Triton 3.6.0
source: attention.cubin
grid: [8, 8]
block: [128]
shared_bytes: 57344
buffers:
  Q: {type: f16, shape: [8, 496, 64], init: random, seed: 1}
  K: {type: f16, shape: [8, 496, 64], init: random, seed: 2}
  V: {type: f16, shape: [8, 496, 64], init: random, seed: 3}
  O: {type: f16, shape: [8, 496, 64]}
args: [Q, K, V, O, 496, 0.125, 0, 0]
