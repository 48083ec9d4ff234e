version: 1
description: 48 running sums in a thread that may use REGISTERS registers
source: spills.cu
params: {BLOCKS: 132, ROUNDS: 16, REGISTERS: 32}
variants: {REGISTERS: [24, 32, 40, 48, 64]}
grid: [BLOCKS]
block: [256]
buffers:
  input: {type: f32, shape: [BLOCKS, 256], init: random, seed: 1}
  output: {type: f32, shape: [BLOCKS, 256]}
args: [input, output, ROUNDS]
