source: copies.cu
kernel: hints
grid: 1
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f32, shape: [12, 20], init: random, seed: 2}
  out: {type: u32, shape: 2048}
tensor_maps:
  map: {buffer: in, shape: [12, 17], strides: [20, 1], box: [16, 16], fill: nan}
args: [map, pattern, out]
