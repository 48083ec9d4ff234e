source: synchronisation.cu
kernel: cluster_coordinates
params: {X: 2, Y: 1, Z: 1}
grid: [2 * X, 2 * Y, Z]
cluster: [X, Y, Z]
block: 1
buffers:
  out: {type: u32, shape: [4 * X * Y * Z, 6]}
args: [out]
