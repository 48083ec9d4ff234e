version: 1
description: Products of a matrix that is half zeros, by the dense or the SPARSE instruction
source: two-of-four.cu
features: [mma_m16n8k16]
params: {BLOCKS: 1, ROUNDS: 256, METADATA: 8, SPARSE: 0}
variants: {SPARSE: [0, 1]}
requires:
  - METADATA >= 0 && METADATA < 16 && METADATA % 4 < METADATA / 4  # The positions must rise.
grid: [BLOCKS]
block: [512]
buffers:
  kept: {type: f16, shape: [32, 8], init: random, seed: 1}
  B: {type: f16, shape: [4, 32, 8], init: random, seed: 2}
  D: {type: f32, shape: [BLOCKS, 4, 512, 4]}
args: [kept, B, D, METADATA, ROUNDS]
