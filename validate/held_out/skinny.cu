// C = A * B^T for the few rows of A that decoding has. ROWS is their number.
#include "tiles.cuh"

// A warp streams one row of B, and adds up its lanes' sums with shuffles.
extern "C" __global__ void __launch_bounds__(128)
    skinny(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int n,
           int k) {
  const int lane = threadIdx.x, column = blockIdx.x * blockDim.y + threadIdx.y;
  if (column >= n) return;

  float sums[ROWS] = {};
#pragma unroll 2
  for (int p = lane * kChunk; p < k; p += 32 * kChunk) {
    alignas(16) half weights[kChunk], inputs[kChunk];
    chunk_at(weights) = chunk_at(b + column * k + p);
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      chunk_at(inputs) = chunk_at(a + row * k + p);
      for (int i = 0; i < kChunk; ++i)
        sums[row] += __half2float(inputs[i]) * __half2float(weights[i]);
    }
  }
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    for (int distance = 16; distance > 0; distance /= 2)
      sums[row] += __shfl_down_sync(~0u, sums[row], distance);
    if (lane == 0) c[row * n + column] = __float2half(sums[row]);
  }
}
