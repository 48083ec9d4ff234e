version: 1
description: Reverses a tile; WAIT=0 or BARRIER=0 makes it race, and fewer THREADS leave a gap
source: reverse.cu
features: [cp_async]
params: {WAIT: 1, BARRIER: 1, THREADS: 128}
grid: [1]
block: [THREADS]
buffers:
  input: {type: f32, shape: [128], init: random, seed: 1}
  output: {type: f32, shape: [128]}
args: [input, output, WAIT, BARRIER]
