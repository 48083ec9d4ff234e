version: 1
description: An 8x8 register tile per thread, with half2 arithmetic
source: simt.cu
kernel: register_tiled
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0 && N % 128 == 0 && K % 16 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 128, M / 128]
block: [256]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
