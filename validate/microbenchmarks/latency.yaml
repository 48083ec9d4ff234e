version: 1
description: Latencies of L1, L2 and DRAM
source: latency.cu
kernel: ldg32_latency
params: {blocks: 1, warps: 1, iterations: 64, stride: 4, span: 0, group: 1}
grid: blocks
block: 32 * warps
buffers:
  cycles: {type: u32, shape: blocks * warps}
  data: {type: u8, shape: (blocks * warps + 7) * iterations * span + 32 * stride + 131072}
args: [cycles, data, iterations, stride, span, group]
