version: 1
description: A transpose through a shared tile whose rows are PITCH floats apart
source: transpose.cu
params: {N: 1024, PITCH: 32, SWIZZLE: 0}
requires:
  - N % 32 == 0 && N <= 32768
  - PITCH >= 32
  - SWIZZLE >= 0 && SWIZZLE < 32
grid: [N / 32, N / 32]
block: [32, 8]
shared_bytes: 32 * PITCH * 4
buffers:
  input: {type: f32, shape: [N, N], init: random, seed: 1}
  output: {type: f32, shape: [N, N]}
args: [input, output, N, PITCH, SWIZZLE]
