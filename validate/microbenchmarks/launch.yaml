version: 1
description: Block dispatch and instruction fetch
source: launch.cu
kernel: nothing
params: {blocks: 1, warps: 1, iterations: 2, stride: 0, span: 0, group: 1}
grid: blocks
block: 32 * warps
buffers:
  cycles: {type: u32, shape: 4 * blocks * warps}
  data: {type: u32, shape: 1}
args: [cycles, data, iterations, stride, span, group]
