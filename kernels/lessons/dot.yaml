version: 1
description: A dot product of 64 terms in each thread, unrolled UNROLL times
source: dot.cu
params: {N: 4096, UNROLL: 1}
variants: {UNROLL: [1, 2, 4, 8, 16]}
requires:
  - N % 128 == 0 && N < 1 << 25
grid: [N / 128]
block: [128]
buffers:
  a: {type: f32, shape: [64, N], init: random, seed: 1}
  x: {type: f32, shape: [64], init: random, seed: 2}
  y: {type: f32, shape: [N]}
args: [a, x, y, N]
