version: 1
description: WMMA with operands loaded straight from global memory
source: wmma.cu
kernel: wmma_direct
params: {M: 512, N: 512, K: 512}
requires:
  - M % 16 == 0 && N % 16 == 0 && K % 16 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 63) / 64, (M + 63) / 64]
block: [128, 4]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f32, shape: [M, N]}
args: [A, B, C, M, N, K]
gemm: C = A * B
