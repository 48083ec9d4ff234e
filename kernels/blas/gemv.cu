// The library's matrix-vector kernel, which also serves products with very few columns. B and D may
// have any strides.
//
// A block computes 16 rows of one column. Each thread reads A four contiguous elements at a time,
// along K or down the rows, and keeps a sum for each of the four.
#include "epilogue.cuh"

using Input = Stored<Element::INPUT>;
using Sum = SumOf<Input>;

constexpr int kRows = TILE_M, kParts = 4 * kSimtThreads / kRows;  // The partial sums of one row.

// Adds the products at depths k, k + kParts and so on. `rows` of A are left from `a` on.
template <bool kIsKMajor>
__device__ Quad<Sum> add_products(const Problem& problem, const Input* a, const Input* b, int rows,
                                  int k) {
  const int64_t a_stride = problem.a.column_stride, b_stride = problem.b.column_stride;
  Quad<Sum> sums{};
  const auto add = [&](const Quad<Input>& x, const Quad<Input>& y) {
#pragma unroll
    for (int i = 0; i < 4; ++i) sums.at[i] += Sum(x.at[i]) * Sum(y.at[i]);
    a += kParts * a_stride;
    b += kParts * b_stride;
  };
  const auto vector = [](const Input* at) { return *reinterpret_cast<const Quad<Input>*>(at); };
  const auto repeated = [](const Input* at) { return Quad<Input>{*at, *at, *at, *at}; };

  if (rows <= 0) return sums;
  if (kIsKMajor ? is_vector(a, 1, 4) && is_vector(b, b_stride, 4)
                : is_vector(a, problem.a.row_stride, rows)) {
#pragma unroll 8
    for (; k + (kIsKMajor ? 3 : 0) < problem.k; k += kParts)
      add(vector(a), kIsKMajor ? vector(b) : repeated(b));
  }
#pragma unroll 2
  for (; k < problem.k; k += kParts) {
    if constexpr (kIsKMajor)
      add(gather_quad(a, 1, problem.k - k), gather_quad(b, b_stride, problem.k - k));
    else
      add(gather_quad(a, problem.a.row_stride, rows), repeated(b));
  }
  return sums;
}

extern "C" __global__ void __launch_bounds__(kSimtThreads)
    KERNEL(const __grid_constant__ Problem problem) {
  __shared__ Sum parts[kRows][kParts + 1];
  __shared__ Quad<Sum> totals[kRows / 4];
  const int2 origin = tile_origin<kRows, 1>(problem);
  const bool is_k_major = problem.a.column_stride == 1;
  const int row = is_k_major ? threadIdx.x / 16 : threadIdx.x % 4 * 4;
  const int k = is_k_major ? threadIdx.x % 16 * 4 : threadIdx.x / 4;
  const Input* a = element_at<Input>(problem.a, blockIdx.z, origin.x + row, k);
  const Input* b = element_at<Input>(problem.b, blockIdx.z, origin.y, k);
  const int rows = problem.m - origin.x - row;
  const Quad<Sum> sums = is_k_major ? add_products<true>(problem, a, b, rows, k)
                                    : add_products<false>(problem, a, b, rows, k);
#pragma unroll
  for (int i = 0; i < 4; ++i)
    parts[row + (is_k_major ? 0 : i)][k + (is_k_major ? i : 0)] = sums.at[i];
  __syncthreads();

  // Sixteen threads add up each row.
  const Sum* own = &parts[threadIdx.x / 16][threadIdx.x % 16];
  Sum total = (own[0] + own[16]) + (own[32] + own[48]);
#pragma unroll
  for (int distance = 8; distance > 0; distance /= 2)
    total += __shfl_xor_sync(~0u, total, distance);
  if (threadIdx.x % 16 == 0) totals[threadIdx.x / 64].at[threadIdx.x / 16 % 4] = total;
  __syncthreads();

  if (threadIdx.x < kRows / 4) {
    Quad<Sum> quad[1] = {totals[threadIdx.x]};
    Epilogue<Sum>(problem, blockIdx.z).store<Input>(quad, origin.x + threadIdx.x * 4, origin.y, 1);
  }
}
