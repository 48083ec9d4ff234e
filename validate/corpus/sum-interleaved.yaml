version: 1
description: A block reduction that keeps a few lanes of every warp active
source: patterns.cu
kernel: block_sum
flags: [-DINTERLEAVED]
params: {N: 1048576}
requires:
  - N % 256 == 0 && N < 0x8000_0000
grid: [N / 256]
block: [256]
buffers:
  input: {type: f32, shape: [N], init: random, seed: 1}
  output: {type: f32, shape: [N / 256]}
args: [input, output]
