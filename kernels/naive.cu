// Rung 1. C = alpha * A * B + beta * C as the definition states it: one thread for each element of
// C, and one loop over K. All matrices on the ladder are row-major halves.
//
// The 32 lanes of a warp differ in threadIdx.x, and here that picks the row. So each load of A
// touches 32 rows, and fetches a 32-byte sector from each to use two bytes of it.
//
// Look for: 33 sectors for each pair of loads, and L1 busy while the arithmetic units idle.
#include <cuda_fp16.h>

extern "C" __global__ void naive(const half* a, const half* b, half* c, int m, int n, int k,
                                 float alpha, float beta) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;

  float sum = 0;
  for (int i = 0; i < k; ++i) sum += __half2float(a[row * k + i]) * __half2float(b[i * n + column]);

  // As in BLAS, C is not read when beta is zero.
  half& result = c[row * n + column];
  result = __float2half(alpha * sum + (beta == 0 ? 0 : beta * __half2float(result)));
}
