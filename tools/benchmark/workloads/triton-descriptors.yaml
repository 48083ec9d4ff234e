version: 1
description: Triton's matmul through TMA descriptors, at any size
source: ../../../validate/triton/host-descriptors.cubin
params: {M: 1024, N: 1024, K: 1024}
requires:
  - N % 16 == 0 && K % 16 == 0  # Triton compiled it for such sizes.
grid: [(M + 127) / 128, (N + 127) / 128]
block: [256]
shared_bytes: 98328
buffers:
  A: {type: bf16, shape: [M, K], init: random, seed: 1}
  B: {type: bf16, shape: [N, K], init: random, seed: 2}
  C: {type: bf16, shape: [M, N]}
tensor_maps:
  a_map: {buffer: A, shape: [M, K], strides: [K, 1], box: [128, 64], swizzle: 128, fill: zero}
  b_map: {buffer: B, shape: [N, K], strides: [K, 1], box: [128, 64], swizzle: 128, fill: zero}
  c_map: {buffer: C, shape: [M, N], strides: [N, 1], box: [128, 64], swizzle: 128, fill: zero}
args: [a_map, M, K, K, 1, b_map, N, K, K, 1, c_map, M, N, N, 1, K, 0, 0]
gemm: C = A * B^T
