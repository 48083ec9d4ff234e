version: 1
description: A transpose through a shared-memory tile that has bank conflicts
source: patterns.cu
kernel: transpose
params: {N: 1024}
requires:
  - N % 32 == 0 && N <= 32768
grid: [N / 32, N / 32]
block: [32, 8]
buffers:
  input: {type: f32, shape: [N, N], init: random, seed: 1}
  output: {type: f32, shape: [N, N]}
args: [input, output, N]
