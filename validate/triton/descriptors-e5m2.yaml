version: 1
description: Compiled by Triton 3.6.0
source: descriptors-e5m2.cubin
grid: [16, 6]
block: [128]
shared_bytes: 73752
buffers:
  A: {type: e5m2, shape: [1000, 528], init: random, seed: 1}
  B: {type: e5m2, shape: [752, 528], init: random, seed: 2}
  C: {type: f16, shape: [1000, 752]}
tensor_maps:
  a_map: {buffer: A, shape: [1000, 528], strides: [528, 1], box: [64, 128], swizzle: 128, fill: zero}
  b_map: {buffer: B, shape: [752, 528], strides: [528, 1], box: [128, 128], swizzle: 128, fill: zero}
  c_map: {buffer: C, shape: [1000, 752], strides: [752, 1], box: [64, 64], swizzle: 128, fill: zero}
args: [a_map, 1000, 528, 528, 1, b_map, 752, 528, 528, 1, c_map, 1000, 752, 752, 1, 528, 0, 0]
