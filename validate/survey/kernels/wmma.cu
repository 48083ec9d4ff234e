// A * B with WMMA and sums in halves. All sizes are multiples of 16.
#include <mma.h>

#include "problem.cuh"

namespace wmma = nvcuda::wmma;

// Copies a tile 16 bytes at a time, with zeros beyond the matrix.
template <int kThreads, int kRows, int kColumns, int kPitch>
__device__ void stage(half* to, const half* from, int top, int first, int rows, int columns) {
  for (int i = threadIdx.x; i < kRows * kColumns / 8; i += kThreads) {
    const int y = i / (kColumns / 8), x = i % (kColumns / 8) * 8;
    uint4 values = {};
    if (top + y < rows && first + x < columns)
      values = *reinterpret_cast<const uint4*>(from + (top + y) * columns + first + x);
    *reinterpret_cast<uint4*>(to + y * kPitch + x) = values;
  }
}

// Each warp has kDown x kAcross fragments. With a kK of 0, they come straight from global memory.
template <int kWarpsM, int kWarpsN, int kDown, int kAcross, int kK, int kPadding>
__global__ void __launch_bounds__(32 * kWarpsM * kWarpsN)
    fragments_kernel(const half* a, const half* b, half* c, int m, int n, int k) {
  constexpr int kM = 16 * kWarpsM * kDown, kN = 16 * kWarpsN * kAcross;
  const int top = blockIdx.y * kM, first = blockIdx.x * kN, warp = threadIdx.x / 32;
  const int y = warp / kWarpsN * 16 * kDown, x = warp % kWarpsN * 16 * kAcross;
  wmma::fragment<wmma::accumulator, 16, 16, 16, half> sums[kDown][kAcross];
  for (auto& row : sums)
    for (auto& sum : row) wmma::fill_fragment(sum, 0);
  const auto multiply = [&](auto left, int left_pitch, auto right, int right_pitch) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows[kDown];
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> column;
#pragma unroll
    for (int i = 0; i < kDown; ++i) wmma::load_matrix_sync(rows[i], left(16 * i), left_pitch);
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      wmma::load_matrix_sync(column, right(16 * j), right_pitch);
#pragma unroll
      for (int i = 0; i < kDown; ++i) wmma::mma_sync(sums[i][j], rows[i], column, sums[i][j]);
    }
  };
  if constexpr (kK == 0) {
    for (int depth = 0; depth < k; depth += 16) {
      multiply([&](int i) { return a + min(top + y + i, m - 16) * k + depth; }, k,
               [&](int j) { return b + depth * n + min(first + x + j, n - 16); }, n);
    }
  } else {
    constexpr int kThreads = 32 * kWarpsM * kWarpsN, kLeft = kK + kPadding, kRight = kN + kPadding;
    __shared__ __align__(32) half left[kM * kLeft], right[kK * kRight];
    for (int depth = 0; depth < k; depth += kK) {
      stage<kThreads, kM, kK, kLeft>(left, a, top, depth, m, k);
      stage<kThreads, kK, kN, kRight>(right, b, depth, first, k, n);
      __syncthreads();
#pragma unroll
      for (int step = 0; step < kK; step += 16) {
        multiply([&](int i) { return left + (y + i) * kLeft + step; }, kLeft,
                 [&](int j) { return right + step * kRight + x + j; }, kRight);
      }
      __syncthreads();
    }
  }
#pragma unroll
  for (int i = 0; i < kDown; ++i) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      const int row = top + y + 16 * i, column = first + x + 16 * j;
      if (row < m && column < n)
        wmma::store_matrix_sync(c + row * n + column, sums[i][j], n, wmma::mem_row_major);
    }
  }
}

template <int kWarpsM, int kWarpsN, int kDown, int kAcross, int kK, int kPadding>
int fragments(const Problem& p) {
  return start(fragments_kernel<kWarpsM, kWarpsN, kDown, kAcross, kK, kPadding>,
               {tiles(p.n, 16 * kWarpsN * kAcross), tiles(p.m, 16 * kWarpsM * kDown)},
               32 * kWarpsM * kWarpsN, p);
}
