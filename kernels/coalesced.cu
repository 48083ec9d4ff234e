// Rung 2. The naive kernel with x and y exchanged, and nothing else.
//
// Now the lanes of a warp walk along a row. They all read the same element of A, and 32 neighbours
// in B, which the coalescer merges into 64 contiguous bytes.
//
// Look for: 3 sectors for each pair of loads instead of 33. Each multiply-add still waits for two
// loads from global memory, so the top stall is long_scoreboard.
#include <cuda_fp16.h>

extern "C" __global__ void coalesced(const half* a, const half* b, half* c, int m, int n, int k,
                                     float alpha, float beta) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || column >= n) return;

  float sum = 0;
  for (int i = 0; i < k; ++i) sum += __half2float(a[row * k + i]) * __half2float(b[i * n + column]);

  // As in BLAS, C is not read when beta is zero.
  half& result = c[row * n + column];
  result = __float2half(alpha * sum + (beta == 0 ? 0 : beta * __half2float(result)));
}
