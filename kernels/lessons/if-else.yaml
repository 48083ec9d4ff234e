version: 1
description: An if and an else, chosen by bit BIT of the thread's number
source: if-else.cu
params: {BLOCKS: 528, BIT: 0, ROUNDS: 64}
requires:
  - BIT >= 0 && BIT < 31
grid: [BLOCKS]
block: [256]
buffers:
  data: {type: f32, shape: [BLOCKS, 256], init: random, seed: 1}
args: [data, BIT, ROUNDS]
