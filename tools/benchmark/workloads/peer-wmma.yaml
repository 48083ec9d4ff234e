source: peer.cu
kernel: hgemm_wmma
params: {N: 512}
grid: [N / 16, N / 16]
block: [32]
buffers:
  A: {type: f16, shape: [N, N], init: random, seed: 1}
  B: {type: f16, shape: [N, N], init: random, seed: 2}
  C: {type: f32, shape: [N, N]}
args: [A, B, C, N]
gemm: C = A * B
