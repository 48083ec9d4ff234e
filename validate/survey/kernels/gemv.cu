// Products of a few rows of A with B, as in a language model's decoding. K is a multiple of 8.
#include "problem.cuh"

template <int kCount>
struct alignas(2 * kCount) Halves {
  half values[kCount];
};

// B is N x K. kLanes threads share an element of C, and each loads kCount halves at a time.
template <int kLanes, int kCount>
__global__ void along_k_kernel(const Halves<kCount>* a, const Halves<kCount>* b, half* c, int,
                               int n, int k) {
  const int column = (blockIdx.x * blockDim.x + threadIdx.x) / kLanes, loads = k / kCount;
  float sum = 0;
  for (int i = threadIdx.x % kLanes; i < loads; i += kLanes) {
    const Halves<kCount> x = a[blockIdx.y * loads + i], y = b[min(column, n - 1) * loads + i];
    for (int j = 0; j < kCount; ++j) sum += float(x.values[j]) * float(y.values[j]);
  }
  for (int distance = kLanes / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % kLanes == 0 && column < n) c[blockIdx.y * n + column] = sum;
}

template <int kThreads, int kLanes, int kCount>
int along_k(const Problem& p) {
  return start(along_k_kernel<kLanes, kCount>, dim3(tiles(p.n * kLanes, kThreads), p.m), kThreads,
               p);
}

// B is K x N. A warp takes 32 * kCount columns, and the block's warps share K.
template <int kWarps, int kCount>
__global__ void along_n_kernel(const half* a, const Halves<kCount>* b, half* c, int, int n, int k) {
  __shared__ float parts[kWarps][32 * kCount];
  const int loads = n / kCount, place = min(blockIdx.x * 32 + threadIdx.x, loads - 1);
  float sums[kCount] = {};
  for (int i = threadIdx.y; i < k; i += kWarps) {
    const float x = a[blockIdx.y * k + i];
    const Halves<kCount> y = b[i * loads + place];
    for (int j = 0; j < kCount; ++j) sums[j] += x * float(y.values[j]);
  }
  for (int j = 0; j < kCount; ++j) parts[threadIdx.y][threadIdx.x * kCount + j] = sums[j];
  __syncthreads();
  const int thread = threadIdx.y * 32 + threadIdx.x, column = blockIdx.x * 32 * kCount + thread;
  if (thread >= 32 * kCount || column >= n) return;
  float sum = 0;
  for (const auto& part : parts) sum += part[thread];
  c[blockIdx.y * n + column] = sum;
}

template <int kWarps, int kCount>
int along_n(const Problem& p) {
  static_assert(kWarps >= kCount);
  return start(along_n_kernel<kWarps, kCount>, dim3(tiles(p.n, 32 * kCount), p.m), {32, kWarps}, p);
}
