version: 1
description: Tensor copies of boxes that lie inside their tensor, or partly outside
source: boxes.cu
kernel: load_boxes
params: {blocks: 1, iterations: 4, rows: 128, width: 64, pitch: 2048}
grid: blocks
block: 32
shared_bytes: 132096
features: [tma]
buffers:
  cycles: {type: u32, shape: blocks}
  data: {type: f16, shape: [rows, pitch], init: random}
tensor_maps:
  tensor: {buffer: data, box: [128, width]}
args: [cycles, tensor, iterations, width]
