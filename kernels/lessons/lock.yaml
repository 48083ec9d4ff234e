version: 1
description: Lanes of one warp compete for a spin lock
source: lock.cu
params: {THREADS: 4}
grid: [1]
block: [THREADS]
buffers:
  lock: {type: i32, shape: [1]}
  counter: {type: i32, shape: [1]}
args: [lock, counter]
