// HGEMM through the WMMA API: C[M,N] (f32) = A[M,K] * B[K,N].
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

#ifndef PAD
#define PAD 0
#endif

using Left = fragment<matrix_a, 16, 16, 16, half, row_major>;
using Right = fragment<matrix_b, 16, 16, 16, half, row_major>;
using Sum = fragment<accumulator, 16, 16, 16, float>;

// One warp per 16x16 tile, operands straight from global memory.
extern "C" __global__ void wmma_direct(const half* a, const half* b, float* c, int m, int n,
                                       int k) {
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
  if (row >= m || col >= n) return;
  Left left;
  Right right;
  Sum sum;
  fill_fragment(sum, 0.f);
  for (int base = 0; base < k; base += 16) {
    load_matrix_sync(left, a + row * k + base, k);
    load_matrix_sync(right, b + base * n + col, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + row * n + col, sum, n, mem_row_major);
}

// 128x128x32 block tiles staged in shared memory; PAD=8 removes the bank conflicts.
extern "C" __global__ void __launch_bounds__(256)
    wmma_staged(const half* __restrict__ a, const half* __restrict__ b, float* __restrict__ c,
                int m, int n, int k) {
  __shared__ alignas(32) half tile_a[128][32 + PAD], tile_b[32][128 + PAD];
  const int t = threadIdx.x, row = t / 128 * 64, col = t / 32 % 4 * 32;
  a += blockIdx.y * 128 * k;
  b += blockIdx.x * 128;
  Sum sum[4][2];
  for (auto& line : sum)
    for (auto& tile : line) fill_fragment(tile, 0.f);
  for (int base = 0; base < k; base += 32) {
    for (int pass = 0; pass < 2; ++pass) {
      const int i = pass * 256 + t;
      *reinterpret_cast<uint4*>(&tile_a[i / 4][i % 4 * 8]) =
          *reinterpret_cast<const uint4*>(a + i / 4 * k + base + i % 4 * 8);
      *reinterpret_cast<uint4*>(&tile_b[i / 16][i % 16 * 8]) =
          *reinterpret_cast<const uint4*>(b + (base + i / 16) * n + i % 16 * 8);
    }
    __syncthreads();
    for (int step = 0; step < 32; step += 16) {
      Left left[4];
      Right right[2];
      for (int i = 0; i < 4; ++i) load_matrix_sync(left[i], &tile_a[row + i * 16][step], 32 + PAD);
      for (int j = 0; j < 2; ++j)
        load_matrix_sync(right[j], &tile_b[step][col + j * 16], 128 + PAD);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 2; ++j) mma_sync(sum[i][j], left[i], right[j], sum[i][j]);
    }
    __syncthreads();
  }
  c += (blockIdx.y * 128 + row) * n + blockIdx.x * 128 + col;
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 2; ++j)
      store_matrix_sync(c + i * 16 * n + j * 16, sum[i][j], n, mem_row_major);
}
