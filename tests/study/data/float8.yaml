version: 1
source: float8.ptx
grid: 1
block: 32
buffers:
  factors: {type: e4m3, shape: 512, init: random}
  sums: {type: f32, shape: 128, init: random}
args: [factors, sums]
