version: 1
description: A sparse product with one thread for each row
source: sparse.cu
params: {ROWS: 8192}
requires:
  - ROWS % 128 == 0 && ROWS < 1 << 26
grid: [ROWS / 128]
block: [128]
buffers:
  length: {type: u32, shape: [ROWS], init: random, seed: 1}
  column: {type: u32, shape: [ROWS, 32], init: random, seed: 2}
  value: {type: f32, shape: [ROWS, 32], init: random, seed: 3}
  vector: {type: f32, shape: [1024], init: random, seed: 4}
  output: {type: f32, shape: [ROWS]}
args: [length, column, value, vector, output]
