version: 1
description: A transpose through a padded shared-memory tile
source: patterns.cu
kernel: transpose
flags: [-DPAD=1]
params: {N: 1024}
requires:
  - N % 32 == 0 && N <= 32768
grid: [N / 32, N / 32]
block: [32, 8]
buffers:
  input: {type: f32, shape: [N, N], init: random, seed: 1}
  output: {type: f32, shape: [N, N]}
args: [input, output, N]
