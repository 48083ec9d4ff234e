// C += A * B with split-K: blockIdx.z takes one slice of K, and adds its 64 x 64 partial product to
// C with atomics.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int kTile = 64, kDepth = 32, kThreads = 128;

extern "C" __global__ void __launch_bounds__(kThreads)
    split_k(const half* __restrict__ a, const half* __restrict__ b, float* c, int n, int k) {
  __shared__ __align__(32) half tile_a[kTile][kDepth + 8];
  __shared__ __align__(32) half tile_b[kDepth][kTile + 8];
  __shared__ __align__(32) float tile_c[kTile][kTile + 4];
  const int slice = k / gridDim.z, row = threadIdx.x / 64 * 32, column = threadIdx.x / 32 % 2 * 32;
  a += blockIdx.y * kTile * k + blockIdx.z * slice;
  b += blockIdx.z * slice * n + blockIdx.x * kTile;

  fragment<accumulator, 16, 16, 16, float> sums[2][2];
  for (auto& line : sums)
    for (auto& sum : line) fill_fragment(sum, 0.0f);
  for (int first = 0; first < slice; first += kDepth) {
    for (int pass = 0; pass < 2; ++pass) {
      const int i = (pass * kThreads + threadIdx.x) * 8;
      *reinterpret_cast<uint4*>(&tile_a[i / kDepth][i % kDepth]) =
          *reinterpret_cast<const uint4*>(a + i / kDepth * k + first + i % kDepth);
      *reinterpret_cast<uint4*>(&tile_b[i / kTile][i % kTile]) =
          *reinterpret_cast<const uint4*>(b + (first + i / kTile) * n + i % kTile);
    }
    __syncthreads();
    for (int step = 0; step < kDepth; step += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> left[2];
      fragment<matrix_b, 16, 16, 16, half, row_major> right[2];
      for (int i = 0; i < 2; ++i) {
        load_matrix_sync(left[i], &tile_a[row + i * 16][step], kDepth + 8);
        load_matrix_sync(right[i], &tile_b[step][column + i * 16], kTile + 8);
      }
      for (int i = 0; i < 4; ++i)
        mma_sync(sums[i / 2][i % 2], left[i / 2], right[i % 2], sums[i / 2][i % 2]);
    }
    __syncthreads();
  }

  for (int i = 0; i < 4; ++i) {
    store_matrix_sync(&tile_c[row + i / 2 * 16][column + i % 2 * 16], sums[i / 2][i % 2], kTile + 4,
                      mem_row_major);
  }
  __syncthreads();
  c += blockIdx.y * kTile * n + blockIdx.x * kTile;
  for (int i = threadIdx.x; i < kTile * kTile; i += kThreads)
    atomicAdd(c + i / kTile * n + i % kTile, tile_c[i / kTile][i % kTile]);
}
