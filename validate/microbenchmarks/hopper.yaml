version: 1
description: Latencies of the asynchronous units
source: hopper.cu
features: [tma, wgmma, clusters]
grid: 2
block: 128
cluster: 2
buffers:
  data: {type: f16, shape: [128, 1024], init: random}
  cycles: {type: u32, shape: 15}
tensor_maps:
  row: {buffer: data, box: [1, 64], swizzle: 128}
  box: {buffer: data, box: [128, 64], swizzle: 128}
args: [row, box, cycles]
