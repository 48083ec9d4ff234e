version: 1
description: The copy engine, wgmma, and reads that merge
source: bulk.cu
kernel: stream_n128
params: {blocks: 1, warps: 4, iterations: 64, stride: 0, span: 131072, group: 1, cluster: 1}
grid: blocks
block: 32 * warps
cluster: cluster
shared_bytes: 122880
features: [tma, clusters]
buffers:
  cycles: {type: u32, shape: blocks * warps}
  data: {type: f16, shape: blocks * span / 2, init: random}
args: [cycles, data, iterations, stride, span, group]
