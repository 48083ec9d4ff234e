version: 1
description: Copies every STRIDE-th float; unused SHARED bytes keep other blocks off the SM
source: copy.cu
params: {N: 1048576, STRIDE: 1, OFFSET: 0, THREADS: 256, SHARED: 0}
requires:
  - N % THREADS == 0
  - STRIDE >= 0 && OFFSET >= 0 && N * STRIDE + OFFSET < 0x8000_0000
grid: [N / THREADS]
block: [THREADS]
shared_bytes: SHARED
buffers:
  input: {type: f32, shape: [N * STRIDE + OFFSET + 1], init: random, seed: 1}
  output: {type: f32, shape: [N]}
args: [input, output, STRIDE, OFFSET]
