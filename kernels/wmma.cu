// Rung 6. C = A * B on the tensor cores, in the simplest way.
//
// A warp owns a 16 x 16 tile of C. One mma_sync does 4,096 multiply-adds on fragments: matrices
// that are spread over the warp's registers. The operands come straight from global memory.
//
// Look for: tensor cores that are nearly idle. Each product waits for 1 KiB of loads, as each
// multiply-add did on rung 2.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int kWarps = 4;  // One above the other, so that they share B in L1.

extern "C" __global__ void __launch_bounds__(kWarps * 32)
    wmma(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int m, int n,
         int k) {
  const int lane = threadIdx.x, warp = threadIdx.y;
  const int row = (blockIdx.y * kWarps + warp) * 16, column = blockIdx.x * 16;
  if (row >= m) return;

  fragment<matrix_a, 16, 16, 16, half, row_major> from_a;
  fragment<matrix_b, 16, 16, 16, half, row_major> from_b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  for (int first = 0; first < k; first += 16) {
    load_matrix_sync(from_a, a + row * k + first, k);
    load_matrix_sync(from_b, b + first * n + column, n);
    mma_sync(sum, from_a, from_b, sum);
  }

  // Which lane holds which element of a fragment differs between GPUs, so the sums pass through
  // shared memory on their way to half precision.
  __shared__ __align__(32) float2 results[kWarps][16][8];
  store_matrix_sync(&results[warp][0][0].x, sum, 16, mem_row_major);
  __syncwarp();
  for (int i = lane / 8; i < 16; i += 4) {
    half2* pairs = reinterpret_cast<half2*>(c + (row + i) * n + column);
    pairs[lane % 8] = __float22half2_rn(results[warp][i][lane % 8]);
  }
}
