version: 1
description: Compiled by Triton 3.6.0
source: descriptors-e4m3.cubin
grid: [16, 8]
block: [256]
shared_bytes: 147480
buffers:
  A: {type: e4m3, shape: [2048, 2048], init: random, seed: 1}
  B: {type: e4m3, shape: [2048, 2048], init: random, seed: 2}
  C: {type: f16, shape: [2048, 2048]}
tensor_maps:
  a_map: {buffer: A, shape: [2048, 2048], strides: [2048, 1], box: [128, 128], swizzle: 128, fill: zero}
  b_map: {buffer: B, shape: [2048, 2048], strides: [2048, 1], box: [256, 128], swizzle: 128, fill: zero}
  c_map: {buffer: C, shape: [2048, 2048], strides: [2048, 1], box: [128, 64], swizzle: 128, fill: zero}
args: [a_map, 2048, 2048, 2048, 1, b_map, 2048, 2048, 2048, 1, c_map, 2048, 2048, 2048, 1, 2048, 0, 0]
