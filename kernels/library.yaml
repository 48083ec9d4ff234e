version: 1
description: The kernel of hgemmsim's cuBLAS, for any shape
source: blas/wgmma.cu
features: [mbarrier, tma, wgmma, stmatrix, clusters]
# The kernel's result is column-major, so it computes the transpose of C. TILE_M and CLUSTER lie
# along N, and TILE_N lies along M. Another tile needs nvcc.
params: {M: 512, N: 512, K: 512, TILE_M: 128, TILE_N: 256, CLUSTER: 2, SPLITS: 1}
defines: [TILE_M, TILE_N]
requires:
  - N % 8 == 0  # A tensor map's rows lie a multiple of 16 bytes apart.
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # As for every rung.
  - TILE_M == 64 || TILE_M == 128
  - TILE_N >= 16 && TILE_N <= 2 * TILE_M && (TILE_N & TILE_N - 1) == 0
  - (CLUSTER == 1 || CLUSTER == 2 || CLUSTER == 4) && TILE_N >= 8 * CLUSTER
  - SPLITS >= 1 && CLUSTER * SPLITS <= 8
  - (SPLITS - 1) * ((K - 1) / (64 * SPLITS) + 1) * 64 < K  # Every split has a step.
grid:  # Persistent blocks, or a cluster for every tile if K is split.
  - CLUSTER * ((SPLITS == 1) * ((SM_COUNT - 1) / CLUSTER + 1) +
    (SPLITS > 1) * ((N - 1) / (TILE_M * CLUSTER) + 1) * ((M - 1) / TILE_N + 1))
  - 1
  - SPLITS
cluster: [CLUSTER, 1, SPLITS]
block: [TILE_M * 2 + 64 + (TILE_N == 256) * 64]
shared_bytes: 192 * 1024 + TILE_M * 256 + 1024  # At most: the ring, panels of C, and barriers.
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, shape: [1, M, K], box: [1, TILE_N / CLUSTER, 64], swizzle: 128}
  mapB: {buffer: B, shape: [1, K, N], box: [1, 64, 64], swizzle: 128}
  mapC:
    buffer: C
    shape: [1, M, N]
    box: [1, 64 - (TILE_N < 64) * (64 - TILE_N), 64]
    swizzle: 128
args:  # Problem and Schedule are in blas/problem.hpp.
  - mapB
  - mapA
  - mapC
  - - [B, {i64: 1}, {i64: N}, {i64: 0}]
    - [A, {i64: K}, {i64: 1}, {i64: 0}]
    - {pad: 32}  # Nothing is added to the product.
    - [C, {i64: 1}, {i64: N}, {i64: 0}]
    - {pad: 32}  # No bias.
    - [{f64: 1.0}, {u64: 0}]
    - [{f64: 0.0}, {u64: 0}]
    - [N, M, K, 1]
    - [0, 0, 3, 0]  # f16 in and out, f32 scalars, and no activation.
  - - (N - 1) / (TILE_M * CLUSTER) + 1
    - (M - 1) / TILE_N + 1
    - (K - 1) / (64 * SPLITS) + 1
    - SPLITS == 1
gemm: C = A * B
