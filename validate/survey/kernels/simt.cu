// Products without tensor cores.
#include "problem.cuh"

// A thread for each element of C, with its operands from global memory.
template <class T, bool kLanesAlongM, bool kTransposedB>
__global__ void direct_kernel(const T* a, const T* b, T* c, int m, int n, int k) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int row = kLanesAlongM ? x : y, column = kLanesAlongM ? y : x;
  if (row >= m || column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i)
    sum += float(a[row * k + i]) * float(b[kTransposedB ? column * k + i : i * n + column]);
  c[row * n + column] = T(sum);
}

template <class T, int kX, int kY, bool kLanesAlongM, bool kTransposedB>
int direct(const Problem& p) {
  const dim3 grid(tiles(kLanesAlongM ? p.m : p.n, kX), tiles(kLanesAlongM ? p.n : p.m, kY));
  return start(direct_kernel<T, kLanesAlongM, kTransposedB>, grid, {kX, kY}, p);
}

// Tiles in shared memory, and kRows x kColumns sums in each thread.
template <class T, int kM, int kN, int kK, int kRows, int kColumns, int kPadding>
__global__ void __launch_bounds__(kM / kRows * kN / kColumns)
    tiled_kernel(const T* a, const T* b, T* c, int m, int n, int k) {
  constexpr int kThreads = kM / kRows * kN / kColumns;
  __shared__ T left[kK][kM + kPadding], right[kK][kN];
  const int top = blockIdx.y * kM, first = blockIdx.x * kN;
  const int y = threadIdx.x / (kN / kColumns) * kRows, x = threadIdx.x % (kN / kColumns) * kColumns;
  float sums[kRows][kColumns] = {};
  for (int depth = 0; depth < k; depth += kK) {
    for (int i = threadIdx.x; i < kM * kK; i += kThreads) {
      const int row = top + i / kK, column = depth + i % kK;
      left[i % kK][i / kK] = row < m && column < k ? a[row * k + column] : T(0);
    }
    for (int i = threadIdx.x; i < kK * kN; i += kThreads) {
      const int row = depth + i / kN, column = first + i % kN;
      right[i / kN][i % kN] = row < k && column < n ? b[row * n + column] : T(0);
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kK; ++step) {
      for (int i = 0; i < kRows; ++i) {
        for (int j = 0; j < kColumns; ++j)
          sums[i][j] += float(left[step][y + i]) * float(right[step][x + j]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
      if (top + y + i < m && first + x + j < n) c[(top + y + i) * n + first + x + j] = sums[i][j];
    }
  }
}

template <class T, int kM, int kN, int kK, int kRows, int kColumns, int kPadding>
int tiled(const Problem& p) {
  return start(tiled_kernel<T, kM, kN, kK, kRows, kColumns, kPadding>,
               {tiles(p.n, kN), tiles(p.m, kM)}, kM / kRows * kN / kColumns, p);
}
