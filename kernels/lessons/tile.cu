// One warp multiplies 16 x K by K x 16 on the tensor cores. SUM is the type of its sums.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void tile(const half* a, const half* b, SUM* c, int k) {
  fragment<matrix_a, 16, 16, 16, half, row_major> from_a;
  fragment<matrix_b, 16, 16, 16, half, col_major> from_b;
  fragment<accumulator, 16, 16, 16, SUM> sum;
  fill_fragment(sum, 0);
#pragma unroll 1
  for (int first = 0; first < k; first += 16) {
    load_matrix_sync(from_a, a + first, k);
    load_matrix_sync(from_b, b + first, k);
    mma_sync(sum, from_a, from_b, sum);
  }
  store_matrix_sync(c, sum, 16, mem_row_major);
}
