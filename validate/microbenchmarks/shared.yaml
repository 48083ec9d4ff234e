version: 1
description: Rates and latencies of shared memory
source: shared.cu
kernel: lds32_rate
params: {blocks: 1, warps: 1, iterations: 64, stride: 4, span: 0, group: 1}
grid: blocks
block: 32 * warps
buffers:
  cycles: {type: u32, shape: 64 * blocks * warps}
  data: {type: u32, shape: 1}
args: [cycles, data, iterations, stride, span, group]
