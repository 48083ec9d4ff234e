version: 1
description: An if that is too short for a branch
source: predicated.cu
params: {BLOCKS: 528, BIT: 0}
requires:
  - BIT >= 0 && BIT < 31
grid: [BLOCKS]
block: [256]
buffers:
  data: {type: f32, shape: [BLOCKS, 256], init: random, seed: 1}
args: [data, BIT]
