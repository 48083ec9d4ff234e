version: 1
description: Matrix loads from a shared tile whose rows are PITCH bytes apart
source: ldmatrix.cu
features: [ldmatrix]
params: {BLOCKS: 264, PITCH: 128, SWIZZLE: 0}
requires:
  - PITCH >= 128 && PITCH % 16 == 0
  - SWIZZLE >= 0 && SWIZZLE < 8
grid: [BLOCKS]
block: [512]
shared_bytes: 64 * PITCH
buffers:
  input: {type: f16, shape: [64, 64], init: random, seed: 1}
  output: {type: u32, shape: [BLOCKS, 512]}
args: [input, output, PITCH, SWIZZLE]
