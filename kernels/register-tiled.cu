// Rung 5. C = A * B with a tile of C in each thread's registers, in packed half precision.
//
// A thread owns 8 x 8 elements. For each k it reads 8 values of A and 8 of B with two 16-byte
// loads, and their outer product is 64 multiply-adds. HFMA2 does two at once, so that is 32
// instructions for two loads. The price is that sums are rounded to half at every step.
//
// Look for: the fp16 pipe as the busiest unit, and a relative error that grows with K. This is as
// far as the ordinary cores go.
#include <cuda_fp16.h>

constexpr int kTile = 128, kTileK = 16;  // A block's share of C, and its step along K.
constexpr int kOwned = 8;                // A thread's rows and columns.
constexpr int kThreads = (kTile / kOwned) * (kTile / kOwned);

// Eight halves, which move with one instruction.
struct __align__(16) Half8 {
  half2 pairs[4];

  __device__ half operator[](int i) const { return i % 2 == 0 ? pairs[i / 2].x : pairs[i / 2].y; }
};

__device__ void copy8(void* to, const void* from) {
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    register_tiled(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                   int n, int k) {
  // A is stored transposed, so that a thread's 8 rows are neighbours for each k.
  __shared__ __align__(16) half tile_a[kTileK][kTile];
  __shared__ __align__(16) half tile_b[kTileK][kTile];
  const int x = threadIdx.x % (kTile / kOwned), y = threadIdx.x / (kTile / kOwned);

  // Each thread fetches 8 halves of each tile.
  const int a_row = threadIdx.x / 2, a_column = threadIdx.x % 2 * 8;
  a += (blockIdx.y * kTile + a_row) * k + a_column;
  b += y * n + blockIdx.x * kTile + x * 8;

  Half8 sums[kOwned] = {};
  for (int first = 0; first < k; first += kTileK) {
    Half8 from_a, from_b;
    copy8(&from_a, a + first);
    copy8(&tile_b[y][x * 8], b + first * n);
#pragma unroll
    for (int i = 0; i < 8; ++i) tile_a[a_column + i][a_row] = from_a[i];
    __syncthreads();

#pragma unroll
    for (int step = 0; step < kTileK; ++step) {
      copy8(&from_a, &tile_a[step][y * kOwned]);
      copy8(&from_b, &tile_b[step][x * kOwned]);
#pragma unroll
      for (int i = 0; i < kOwned; ++i) {
#pragma unroll
        for (int j = 0; j < kOwned / 2; ++j)
          sums[i].pairs[j] = __hfma2(__half2half2(from_a[i]), from_b.pairs[j], sums[i].pairs[j]);
      }
    }
    __syncthreads();
  }

  c += (blockIdx.y * kTile + y * kOwned) * n + blockIdx.x * kTile + x * kOwned;
#pragma unroll
  for (int i = 0; i < kOwned; ++i) copy8(c + i * n, &sums[i]);
}
