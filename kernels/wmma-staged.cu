// Rung 7. C = alpha * A * B + beta * C on the tensor cores, for any M, N and K.
//
// This joins the ideas of rungs 3 and 5 to WMMA. A block stages 128 x 32 of A and 32 x 128 of B in
// shared memory, and each of its eight warps keeps 64 x 32 of C in fragments, so six fragment loads
// feed eight products.
//
// A fragment load reads 16 bytes from each of 8 rows at once. With rows of 64 or 256 bytes they
// would fall in the same few banks; 16 bytes of padding a row spreads them over all 32.
//
// Look for: no bank conflicts on those loads, and four- and eight-way ones with -DPADDING=0. The
// tensor cores still rest while a tile is being fetched.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

#ifndef PADDING
#define PADDING 8
#endif

constexpr int kTile = 128, kTileK = 32, kThreads = 256;
constexpr int kPitchA = kTileK + PADDING, kPitchB = kTile + PADDING;

using FragmentA = fragment<matrix_a, 16, 16, 16, half, row_major>;
using FragmentB = fragment<matrix_b, 16, 16, 16, half, row_major>;
using FragmentC = fragment<accumulator, 16, 16, 16, float>;

// Copies a tile of a matrix that has `rows` and `columns` left from `from`, with zeros past them.
template <int kRows, int kColumns, int kPitch>
__device__ void stage_tile(half (&tile)[kRows][kPitch], const half* from, int pitch, int rows,
                           int columns) {
  // 16-byte loads need a whole tile and aligned rows. The choice is the same for the whole block.
  if (rows >= kRows && columns >= kColumns && pitch % 8 == 0) {
#pragma unroll
    for (int first = 0; first < kRows * kColumns; first += kThreads * 8) {
      const unsigned i = first + threadIdx.x * 8, row = i / kColumns, column = i % kColumns;
      *reinterpret_cast<uint4*>(&tile[row][column]) =
          *reinterpret_cast<const uint4*>(from + row * pitch + column);
    }
    return;
  }
#pragma unroll 4
  for (int first = 0; first < kRows * kColumns; first += kThreads) {
    const int row = (first + threadIdx.x) / kColumns, column = threadIdx.x % kColumns;
    tile[row][column] = row < rows && column < columns ? from[row * pitch + column] : half(0.0f);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, 2)
    wmma_staged(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int m,
                int n, int k, float alpha, float beta) {
  __shared__ __align__(32) half tile_a[kTile][kPitchA];
  __shared__ __align__(32) half tile_b[kTileK][kPitchB];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int block_row = blockIdx.y * kTile, block_column = blockIdx.x * kTile;
  const int warp_row = warp / 4 * 64, warp_column = warp % 4 * 32;

  FragmentC sums[4][2];
  for (auto& line : sums)
    for (FragmentC& sum : line) fill_fragment(sum, 0.0f);

  for (int first = 0; first < k; first += kTileK) {
    stage_tile<kTile, kTileK>(tile_a, a + block_row * k + first, k, m - block_row, k - first);
    stage_tile<kTileK, kTile>(tile_b, b + first * n + block_column, n, k - first, n - block_column);
    __syncthreads();

#pragma unroll
    for (int step = 0; step < kTileK; step += 16) {
      FragmentA from_a;
      FragmentB from_b[2];
      for (int j = 0; j < 2; ++j)
        load_matrix_sync(from_b[j], &tile_b[step][warp_column + j * 16], kPitchB);
      for (int i = 0; i < 4; ++i) {
        load_matrix_sync(from_a, &tile_a[warp_row + i * 16][step], kPitchA);
        for (int j = 0; j < 2; ++j) mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
      }
    }
    __syncthreads();
  }

  // Sixteen rows at a time pass through shared memory, where each lane takes one column.
  __shared__ __align__(32) float results[kThreads / 32][16][32 + 8];
  const int column = block_column + warp_column + lane;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 2; ++j)
      store_matrix_sync(&results[warp][0][j * 16], sums[i][j], 32 + 8, mem_row_major);
    __syncwarp();
    const int row = block_row + warp_row + i * 16;
    const int rows = column < n ? min(m - row, 16) : 0;
#pragma unroll 1
    for (int r = 0; r < rows; ++r) {
      // As in BLAS, C is not read when beta is zero.
      half& result = c[(row + r) * n + column];
      result = __float2half(alpha * results[warp][r][lane] +
                            (beta == 0 ? 0 : beta * __half2float(result)));
    }
    __syncwarp();
  }
}
