# The built-in mma-pipelined, with its tile and its stages as parameters. It needs nvcc.
version: 1
description: mma-pipelined with a choice of tile and stages
source: ../../../kernels/mma-pipelined.cu
features: [mma_m16n8k16, ldmatrix, cp_async]
params: {M: 512, N: 512, K: 512, TILE_M: 128, TILE_N: 128, TILE_K: 64, STAGES: 3}
defines: [TILE_M, TILE_N, TILE_K, STAGES]
requires:
  - TILE_M % 128 == 0 && TILE_N % 64 == 0 && TILE_K % 64 == 0 && STAGES >= 2
  - TILE_M * TILE_N / 16 % (8 * TILE_K) == 0  # Threads copy whole groups of eight rows.
  - STAGES * (TILE_M + TILE_N) * TILE_K >= TILE_M * TILE_N  # The tile of C reuses the stages.
  - M % TILE_M == 0 && N % TILE_N == 0 && K % TILE_K == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000
grid: [N / TILE_N, M / TILE_M]
block: [TILE_M / 64 * (TILE_N / 64) * 32]
shared_bytes: STAGES * (TILE_M + TILE_N) * TILE_K * 2
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
args: [A, B, C, N, K]
gemm: C = A * B
