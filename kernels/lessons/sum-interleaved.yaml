version: 1
description: A tree sum in which a few lanes of every warp work
source: sum.cu
flags: [-DINTERLEAVED]
params: {BLOCKS: 1024}
grid: [BLOCKS]
block: [256]
buffers:
  input: {type: f32, shape: [BLOCKS, 4, 256], init: random, seed: 1}
  output: {type: f32, shape: [BLOCKS, 4]}
args: [input, output]
