version: 1
description: Rates of L1, the crossbar, L2 and DRAM
source: bandwidth.cu
kernel: ldg32_rate
params: {blocks: 1, warps: 16, iterations: 64, stride: 16, span: 4096, group: 1, cluster: 1}
grid: blocks
block: 32 * warps
cluster: cluster
buffers:
  cycles: {type: u32, shape: blocks * warps}
  data: {type: f16, shape: blocks * warps * span / 2 + 65536, init: random}
args: [cycles, data, iterations, stride, span, group]
