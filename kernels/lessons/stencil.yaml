version: 1
description: A five-point stencil, which memory bounds
source: stencil.cu
params: {N: 1024, MARGIN: 32}
requires:
  - N % 128 == 0 && N <= 32768
  - MARGIN >= 1 && MARGIN <= 1024
grid: [N / 128, N / 4]
block: [128, 4]
buffers:
  input: {type: f32, shape: [N + 2, N + 2 * MARGIN], init: random, seed: 1}
  output: {type: f32, shape: [N, N]}
args: [input, output, N, MARGIN]
