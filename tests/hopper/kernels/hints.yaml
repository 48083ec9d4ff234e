source: copies.cu
kernel: hints
grid: 1
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f16, shape: [64, 64], init: random, seed: 2}
  out: {type: u32, shape: 2048}
tensor_maps:
  map: {buffer: in, box: [16, 32], swizzle: 64}
args: [map, pattern, out]
