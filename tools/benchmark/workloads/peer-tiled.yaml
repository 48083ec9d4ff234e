source: peer.cu
kernel: hgemm_tiled
params: {N: 256}
grid: [N / 16, N / 16]
block: [16, 16]
buffers:
  A: {type: f16, shape: [N, N], init: random, seed: 1}
  B: {type: f16, shape: [N, N], init: random, seed: 2}
  C: {type: f32, shape: [N, N]}
args: [A, B, C, N]
gemm: C = A * B
