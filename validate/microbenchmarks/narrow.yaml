version: 1
description: wgmma with 8-bit floats or a sparse A
source: narrow.cu
kernel: e4m3_n128
params: {warps: 4, iterations: 16, stride: 0, span: 0, group: 1}
grid: 1
block: 32 * warps
shared_bytes: 16384
features: [wgmma]
buffers:
  cycles: {type: u32, shape: warps}
  data: {type: u32, shape: 1}
args: [cycles, data, iterations, stride, span, group]
