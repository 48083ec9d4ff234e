source: synchronisation.cu
kernel: store_matrices
grid: 1
block: 32
buffers:
  in: {type: u32, shape: 4096, init: random}
  out: {type: u32, shape: [6, 128]}
args: [in, out]
