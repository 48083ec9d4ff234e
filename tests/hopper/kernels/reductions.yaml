source: copies.cu
kernel: reductions
params: {WIDTH: 64}
grid: 1
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f16, shape: [64, 64], init: random, seed: 2}
  integers: {type: u32, shape: 128, init: random, seed: 3}
tensor_maps:
  map: {buffer: in, shape: [64, WIDTH], strides: [64, 1], box: [16, 32], swizzle: 64}
args: [map, pattern, integers]
