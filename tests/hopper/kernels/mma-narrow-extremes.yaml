source: narrow_products.cu
kernel: narrow_mma
grid: 1
block: 128
buffers:
  tiles: {type: u8, shape: 4096, init: random, seed: 1}
  initial: {type: f32, shape: 8 * 128, init: random, seed: 2}
  out: {type: u32, shape: [5, 8 * 128]}
args: [tiles, initial, out]
