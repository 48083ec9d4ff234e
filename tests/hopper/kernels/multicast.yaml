source: copies.cu
kernel: multicast
params: {BOX_BLOCKS: 15, RUN_BLOCKS: 3}
grid: 8
cluster: 4
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f16, shape: [64, 64], init: random, seed: 2}
  out: {type: u32, shape: [8, 2048]}
tensor_maps:
  map: {buffer: in, box: [16, 32], swizzle: 64}
args: [map, pattern, in, out, BOX_BLOCKS, RUN_BLOCKS]
