// HGEMM without tensor cores: C[M,N] = A[M,K] * B[K,N].
#include <cuda_fp16.h>

#ifndef TILE
#define TILE 16
#endif

// One thread per element. With ROW_FROM_X, neighbouring lanes walk down a column: uncoalesced.
extern "C" __global__ void naive(const half* a, const half* b, half* c, int m, int n, int k) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
#ifdef ROW_FROM_X
  const int row = x, col = y;
#else
  const int row = y, col = x;
#endif
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += __half2float(a[row * k + i]) * __half2float(b[i * n + col]);
  c[row * n + col] = __float2half(sum);
}

// Shared-memory tiles of any problem size, accumulating in half precision.
extern "C" __global__ void tiled(const half* __restrict__ a, const half* __restrict__ b,
                                 half* __restrict__ c, int m, int n, int k) {
  __shared__ half left[TILE][TILE], right[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  const half zero = __float2half(0.f);
  half sum = zero;
  for (int base = 0; base < k; base += TILE) {
    left[y][x] = row < m && base + x < k ? a[row * k + base + x] : zero;
    right[y][x] = base + y < k && col < n ? b[(base + y) * n + col] : zero;
    __syncthreads();
    for (int i = 0; i < TILE; ++i) sum = __hfma(left[y][i], right[i][x], sum);
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

// 128x128x16 block tiles, an 8x8 register tile per thread, 16-byte loads and packed half2 math.
extern "C" __global__ void __launch_bounds__(256)
    register_tiled(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                   int m, int n, int k) {
  __shared__ alignas(16) half left[16][128], right[16][128];
  const int t = threadIdx.x, x = t % 16, y = t / 16;
  a += (blockIdx.y * 128 + t / 2) * k + t % 2 * 8;
  b += y * n + blockIdx.x * 128 + x * 8;
  alignas(16) half2 sum[8][4] = {};
  for (int base = 0; base < k; base += 16) {
    alignas(16) half column[8];
    *reinterpret_cast<uint4*>(column) = *reinterpret_cast<const uint4*>(a + base);
    for (int i = 0; i < 8; ++i) left[t % 2 * 8 + i][t / 2] = column[i];
    *reinterpret_cast<uint4*>(&right[y][x * 8]) = *reinterpret_cast<const uint4*>(b + base * n);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 16; ++step) {
      alignas(16) half2 row[4];
      *reinterpret_cast<uint4*>(column) = *reinterpret_cast<uint4*>(&left[step][y * 8]);
      *reinterpret_cast<uint4*>(row) = *reinterpret_cast<uint4*>(&right[step][x * 8]);
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 4; ++j) sum[i][j] = __hfma2(__half2half2(column[i]), row[j], sum[i][j]);
    }
    __syncthreads();
  }
  c += (blockIdx.y * 128 + y * 8) * n + blockIdx.x * 128 + x * 8;
  for (int i = 0; i < 8; ++i)
    *reinterpret_cast<uint4*>(c + i * n) = *reinterpret_cast<uint4*>(sum[i]);
}
