version: 1
description: A sparse matrix-vector product, with divergent loops and gathers
source: patterns.cu
kernel: sparse_rows
params: {N: 65536}
requires:
  - N * 32 < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 127) / 128]
block: [128]
buffers:
  length: {type: u32, shape: [N], init: random, seed: 1}
  column: {type: u32, shape: [N, 32], init: random, seed: 2}
  value: {type: f32, shape: [N, 32], init: random, seed: 3}
  vector: {type: f32, shape: [N], init: random, seed: 4}
  output: {type: f32, shape: [N]}
args: [length, column, value, vector, output, N]
