version: 1
description: Rates and latencies of the execution pipes
source: pipes.cu
kernel: logic_rate
params: {blocks: 1, warps: 1, iterations: 50, stride: 0, span: 0, group: 1}
grid: blocks
block: 32 * warps
buffers:
  cycles: {type: u32, shape: blocks * warps}
  data: {type: f16, shape: 1024, init: random}
args: [cycles, data, iterations, stride, span, group]
