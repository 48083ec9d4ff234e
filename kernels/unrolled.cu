// Rung 4. The tiled kernel with its inner loop unrolled.
//
// The counter, the compare and the branch disappear, and addresses become constant offsets. With
// the whole loop in view, the compiler also reads four values of A with one 16-byte load, and
// starts loads long before their values are needed.
//
// Look for: under half the warp instructions of `tiled`. Shared memory is now the busiest unit,
// since a multiply-add still needs more than one load.
#include <cuda_fp16.h>

constexpr int kTile = 16;

extern "C" __global__ void unrolled(const half* __restrict__ a, const half* __restrict__ b,
                                    half* __restrict__ c, int m, int n, int k) {
  // Floats, so that each value is converted once, on its way in.
  __shared__ __align__(16) float tile_a[kTile][kTile];
  __shared__ float tile_b[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;

  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    // Zeros past the edges add nothing, so any size works.
    tile_a[y][x] = row < m && first + x < k ? __half2float(a[row * k + first + x]) : 0;
    tile_b[y][x] = first + y < k && column < n ? __half2float(b[(first + y) * n + column]) : 0;
    __syncthreads();  // Both tiles are complete.

#pragma unroll
    for (int i = 0; i < kTile; ++i) sum += tile_a[y][i] * tile_b[i][x];
    __syncthreads();  // No thread still reads them.
  }
  if (row < m && column < n) c[row * n + column] = __float2half(sum);
}
