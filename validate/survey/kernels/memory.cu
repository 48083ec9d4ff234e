// Kernels that move the M x N halves of A to C, or reduce them. M * N is a multiple of 8.
#include "problem.cuh"

// Copies every kStride-th element, with the lanes of kLanes alone.
template <class T, int kStride, unsigned kLanes>
__global__ void copy_kernel(const T* a, const T*, T* c, int m, int n, int) {
  const size_t i = (blockIdx.x * size_t(blockDim.x) + threadIdx.x) * kStride;
  if ((kLanes >> threadIdx.x % 32 & 1) != 0 && (i + 1) * sizeof(T) <= size_t(m) * n * 2)
    c[i] = a[i];
}

template <class T, int kStride, unsigned kLanes>
int copy(const Problem& p) {
  return start(copy_kernel<T, kStride, kLanes>, tiles(2 * p.m * p.n, 256 * sizeof(T) * kStride),
               256, p);
}

// Each group of kLanes threads reads kCount runs of 16 * kLanes bytes from scattered places.
template <int kLanes, int kCount>
__global__ void gather_kernel(const uint4* a, const uint4*, unsigned* c, int m, int n, int) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, runs = m * n / 8 / kLanes;
  unsigned place = thread / kLanes, bits = 0;
  for (int i = 0; i < kCount; ++i) {
    place = (place ^ place >> 15) * 0x2C1B3C6D + 12345;
    const uint4 values = a[__umulhi(place, runs) * kLanes + thread % kLanes];
    bits ^= values.x ^ values.y ^ values.z ^ values.w;
  }
  c[thread] = bits;
}

template <int kLanes, int kCount>
int gather(const Problem& p) {
  return start(gather_kernel<kLanes, kCount>, tiles(p.m * p.n, 32 * kCount * 128), 128, p);
}

// With a negative padding, the tile does not pass through shared memory.
template <int kTile, int kRows, int kPadding>
__global__ void transpose_kernel(const half* a, const half*, half* c, int m, int n, int) {
  __shared__ half tile[kTile][kTile + kPadding];
  const int top = blockIdx.y * kTile, first = blockIdx.x * kTile, x = threadIdx.x;
  for (int y = threadIdx.y; y < kTile; y += kRows) {
    if (top + y >= m || first + x >= n) continue;
    (kPadding < 0 ? c[(first + x) * m + top + y] : tile[y][x]) = a[(top + y) * n + first + x];
  }
  if (kPadding < 0) return;
  __syncthreads();
  for (int y = threadIdx.y; y < kTile; y += kRows) {
    if (first + y < n && top + x < m) c[(first + y) * m + top + x] = tile[x][y];
  }
}

template <int kTile, int kRows, int kPadding>
int transpose(const Problem& p) {
  return start(transpose_kernel<kTile, kRows, kPadding>, {tiles(p.n, kTile), tiles(p.m, kTile)},
               {kTile, kRows}, p);
}

// Each thread adds kCount pairs, and then a tree in shared memory adds the block's.
template <int kThreads, int kCount, bool kIsAtomic>
__global__ void sum_kernel(const half2* a, const half2*, float* c, int m, int n, int) {
  __shared__ float sums[kThreads];
  float sum = 0;
  for (int i = 0; i < kCount; ++i) {
    const int at = (blockIdx.x * kCount + i) * kThreads + threadIdx.x;
    const float2 pair = at < m * n / 2 ? __half22float2(a[at]) : float2{};
    sum += pair.x + pair.y;
  }
  sums[threadIdx.x] = sum;
  for (int distance = kThreads / 2; distance > 0; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance) sums[threadIdx.x] += sums[threadIdx.x + distance];
  }
  if (threadIdx.x != 0) return;
  if (kIsAtomic) {
    atomicAdd(c, sums[0]);
  } else {
    c[blockIdx.x] = sums[0];
  }
}

template <int kThreads, int kCount, bool kIsAtomic>
int sum(const Problem& p) {
  return start(sum_kernel<kThreads, kCount, kIsAtomic>, tiles(p.m * p.n / 2, kThreads * kCount),
               kThreads, p);
}
