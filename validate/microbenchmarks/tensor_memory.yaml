version: 1
description: Products in tensor memory, by one block or by a pair
source: tensor_memory.cu
kernel: product_latency
params: {blocks: 1, iterations: 16, stride: 0, span: 256, group: 1}
grid: blocks
cluster: blocks
block: 32
shared_bytes: 33792
features: [tcgen05]
buffers:
  cycles: {type: u32, shape: blocks}
  data: {type: u32, shape: 1}
args: [cycles, data, iterations, stride, span, group]
