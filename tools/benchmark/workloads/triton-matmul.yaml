version: 1
description: Triton's matmul through pointers, at any size
source: ../../../validate/triton/matmul.cubin
params: {M: 1024, N: 1024, K: 1024}
requires:
  - N % 16 == 0 && K % 16 == 0  # Triton compiled it for such sizes.
grid: [(M + 127) / 128, (N + 127) / 128]
block: [256]
shared_bytes: 131072
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K, 0, 0]
gemm: C = A * B
