source: ../../../validate/corpus/mma.cu
kernel: mma_pipelined
flags: [-DSTAGES=3, -DSWIZZLE=0]
params: {M: 512, N: 512, K: 512}
grid: [N / 128, M / 128]
block: [256]
shared_bytes: 3 * 16384
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B^T
