source: values.ptx
grid: [1]
block: [32]
buffers:
  out: {type: u32, shape: [65]}
args: [out]
