// Rung 3. C = A * B through tiles in shared memory.
//
// A block of 16 x 16 threads needs the same 16 rows of A and 16 columns of B. It fetches them once,
// a tile at a time with one element a thread, and every thread reads them from shared memory.
//
// Look for: far fewer global sectors, but no fewer instructions. The inner loop is kept rolled, so
// each multiply-add brings two shared loads, their addresses, a compare and a branch.
#include <cuda_fp16.h>

constexpr int kTile = 16;

extern "C" __global__ void tiled(const half* __restrict__ a, const half* __restrict__ b,
                                 half* __restrict__ c, int m, int n, int k) {
  // Floats, so that each value is converted once, on its way in.
  __shared__ float tile_a[kTile][kTile];
  __shared__ float tile_b[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;

  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    // Zeros past the edges add nothing, so any size works.
    tile_a[y][x] = row < m && first + x < k ? __half2float(a[row * k + first + x]) : 0;
    tile_b[y][x] = first + y < k && column < n ? __half2float(b[(first + y) * n + column]) : 0;
    __syncthreads();  // Both tiles are complete.

#pragma unroll 1
    for (int i = 0; i < kTile; ++i) sum += tile_a[y][i] * tile_b[i][x];
    __syncthreads();  // No thread still reads them.
  }
  if (row < m && column < n) c[row * n + column] = __float2half(sum);
}
