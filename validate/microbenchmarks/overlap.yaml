version: 1
description: What a running wgmma leaves to other instructions
source: overlap.cu
kernel: logic
params: {warps: 8, iterations: 8, stride: 0, span: 0, group: 1}
grid: 1
block: 32 * warps
shared_bytes: 41984
features: [wgmma]
buffers:
  cycles: {type: u32, shape: warps}
  data: {type: u32, shape: 1}
args: [cycles, data, iterations, stride, span, group]
