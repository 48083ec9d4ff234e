// HGEMM through the WMMA API.
#include <mma.h>

#include <type_traits>

#include "tiles.cuh"

namespace wmma = nvcuda::wmma;

// A warp's part of C: kDown x kAcross fragments of kM x kN each.
template <int kDown, int kAcross, class LayoutOfB, class Sum = float, int kM = 16, int kN = 16>
struct WarpSums {
  wmma::fragment<wmma::accumulator, kM, kN, 16, Sum> sums[kDown][kAcross];

  __device__ WarpSums() {
    for (auto& row : sums)
      for (auto& sum : row) wmma::fill_fragment(sum, Sum(0.f));
  }

  // Adds the product of one slice of K, 16 deep.
  __device__ void add_product(const half* a, int a_pitch, const half* b, int b_pitch) {
    const int b_stride = std::is_same_v<LayoutOfB, wmma::row_major> ? kN : kN * b_pitch;
    wmma::fragment<wmma::matrix_a, kM, kN, 16, half, wmma::row_major> from_a[kDown];
    wmma::fragment<wmma::matrix_b, kM, kN, 16, half, LayoutOfB> from_b;
#pragma unroll
    for (int i = 0; i < kDown; ++i)
      wmma::load_matrix_sync(from_a[i], a + i * kM * a_pitch, a_pitch);
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      wmma::load_matrix_sync(from_b, b + j * b_stride, b_pitch);
#pragma unroll
      for (int i = 0; i < kDown; ++i) wmma::mma_sync(sums[i][j], from_a[i], from_b, sums[i][j]);
    }
  }

  __device__ void store(Sum* to, int pitch) const {
#pragma unroll
    for (int i = 0; i < kDown; ++i)
#pragma unroll
      for (int j = 0; j < kAcross; ++j)
        wmma::store_matrix_sync(to + i * kM * pitch + j * kN, sums[i][j], pitch,
                                wmma::mem_row_major);
  }
};

// C = A * B^T. A block is one warp, which keeps 32 x 32 of C and reads global memory directly.
extern "C" __global__ void __launch_bounds__(32)
    one_warp(const half* a, const half* b, half* c, int n, int k) {
  const int top = blockIdx.y * 32, left = blockIdx.x * 32;
  WarpSums<2, 2, wmma::col_major, half> sums;
  for (int p = 0; p < k; p += 16) sums.add_product(a + top * k + p, k, b + left * k + p, k);
  sums.store(c + top * n + left, n);
}

// C = A * B in 256 x 128 x 32 tiles, by 16 warps of 64 x 32. Each warp narrows its sums to halves
// through a patch of shared memory.
extern "C" __global__ void __launch_bounds__(512)
    large_tiles(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int n,
                int k) {
  constexpr int kTileM = 256, kTileN = 128, kTileK = 32, kThreads = 512;
  __shared__ Tile<kTileM, kTileK, kThreads> tile_a;
  __shared__ Tile<kTileK, kTileN, kThreads> tile_b;
  __shared__ __align__(32) float patches[kThreads / 32][16][16];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int top = blockIdx.y * kTileM, left = blockIdx.x * kTileN;
  const int row = warp / 4 * 64, column = warp % 4 * 32;

  WarpSums<4, 2, wmma::row_major> sums;
  for (int base = 0; base < k; base += kTileK) {
    tile_a.load(a + top * k + base, k);
    tile_b.load(b + base * n + left, n);
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kTileK; p += 16)
      sums.add_product(tile_a.at(row, p), tile_a.kPitch, tile_b.at(p, column), tile_b.kPitch);
    __syncthreads();
  }

  const int y = lane / 2, x = lane % 2 * kChunk;
  c += (top + row + y) * n + left + column + x;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      wmma::store_matrix_sync(patches[warp][0], sums.sums[i][j], 16, wmma::mem_row_major);
      __syncwarp();
      alignas(16) half narrowed[kChunk];
      for (int e = 0; e < kChunk; ++e) narrowed[e] = __float2half(patches[warp][y][x + e]);
      chunk_at(c + i * 16 * n + j * 16) = chunk_at(narrowed);
      __syncwarp();
    }
  }
}

// C = A * B in 64 x 128 x 32 tiles, by four warps of 32 x 64, with three stages of cp.async.
extern "C" __global__ void __launch_bounds__(128)
    three_stages(const half* __restrict__ a, const half* __restrict__ b, float* __restrict__ c,
                 int n, int k) {
  constexpr int kTileM = 64, kTileN = 128, kTileK = 32, kThreads = 128, kStages = 3;
  __shared__ Tile<kTileM, kTileK, kThreads> tiles_a[kStages];
  __shared__ Tile<kTileK, kTileN, kThreads> tiles_b[kStages];
  const int warp = threadIdx.x / 32, row = warp / 2 * 32, column = warp % 2 * 64;
  const int top = blockIdx.y * kTileM, left = blockIdx.x * kTileN, steps = k / kTileK;
  const auto start_step = [&](int step) {
    if (step < steps) {
      tiles_a[step % kStages].start_load(a + top * k + step * kTileK, k);
      tiles_b[step % kStages].start_load(b + step * kTileK * n + left, n);
    }
    __pipeline_commit();
  };

  WarpSums<2, 4, wmma::row_major> sums;
  for (int step = 0; step < kStages - 1; ++step) start_step(step);
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    start_step(step + kStages - 1);
    auto& tile_a = tiles_a[step % kStages];
    auto& tile_b = tiles_b[step % kStages];
#pragma unroll
    for (int p = 0; p < kTileK; p += 16)
      sums.add_product(tile_a.at(row, p), tile_a.kPitch, tile_b.at(p, column), tile_b.kPitch);
  }
  sums.store(c + (top + row) * n + left + column, n);
}

// C = A * B^T for a narrow C, in 128 x 32 x 64 tiles. A warp keeps four fragments of 32 x 8.
extern "C" __global__ void __launch_bounds__(128)
    tall_fragments(const half* __restrict__ a, const half* __restrict__ b, float* __restrict__ c,
                   int n, int k) {
  constexpr int kTileM = 128, kTileN = 32, kTileK = 64, kThreads = 128;
  __shared__ Tile<kTileM, kTileK, kThreads> tile_a;
  __shared__ Tile<kTileN, kTileK, kThreads> tile_b;
  const int top = blockIdx.x * kTileM, left = blockIdx.y * kTileN, row = threadIdx.x / 32 * 32;

  WarpSums<1, 4, wmma::col_major, float, 32, 8> sums;
  for (int base = 0; base < k; base += kTileK) {
    tile_a.load(a + top * k + base, k);
    tile_b.load(b + left * k + base, k);
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kTileK; p += 16)
      sums.add_product(tile_a.at(row, p), tile_a.kPitch, tile_b.at(0, p), tile_b.kPitch);
    __syncthreads();
  }
  sums.store(c + (top + row) * n + left, n);
}
