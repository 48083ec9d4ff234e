version: 1
description: A tensor-core product with a choice of TILE, STAGES, PADDING and SWIZZLE
source: gemm.cu
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 256, N: 256, K: 256, TILE: 64, STAGES: 1, PADDING: 0, SWIZZLE: 0}
variants: {TILE: [32, 64], STAGES: [1, 2, 3], PADDING: [0, 8], SWIZZLE: [0, 1]}
requires:
  - M % TILE == 0 && N % TILE == 0 && K % 64 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000
  - TILE % 32 == 0 && STAGES >= 1 && PADDING % 8 == 0
  - PADDING == 0 || SWIZZLE == 0
grid: [N / TILE, M / TILE]
block: [TILE / 32 * TILE]
shared_bytes: STAGES * 2 * TILE * (64 + PADDING) * 2
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f32, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B^T
