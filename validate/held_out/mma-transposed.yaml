version: 1
description: mma.sync with both operands transposed by ldmatrix
source: mma.cu
kernel: transposed_loads
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0
  - N % 64 == 0
  - K % 64 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 64, M / 128]
block: [128]
buffers:
  A: {type: f16, shape: [K, M], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A^T * B
