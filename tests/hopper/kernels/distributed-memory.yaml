source: synchronisation.cu
kernel: distributed_memory
params: {X: 2, Y: 1, Z: 1}
grid: [2 * X, 2 * Y, Z]
cluster: [X, Y, Z]
block: 64
buffers:
  in: {type: u32, shape: 4096, init: random}
  out: {type: u32, shape: [4 * X * Y * Z, 4, 64]}
args: [in, out]
