version: 1
source: narrow-pair.ptx
grid: 16
cluster: 2
block: 32
buffers:
  out: {type: u32, shape: 2}
args: [out]
