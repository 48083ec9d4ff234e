// Small GEMM kernels, each with one hazard. Blocks are 16 x 16 threads.
#include <cuda_fp16.h>
#include <mma.h>
#define KERNEL(name) \
  extern "C" __global__ void name(const half* A, const half* B, half* C, int M, int N, int K, int X)
#define ROW (int)(blockIdx.y * 16 + threadIdx.y)
#define COLUMN (int)(blockIdx.x * 16 + threadIdx.x)

// The accumulator is never filled.
KERNEL(no_fill) {
  using namespace nvcuda::wmma;
  if (threadIdx.y > 1) return;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, half> sum;
  for (int k = 0; k < K; k += 16) {
    load_matrix_sync(a, A + blockIdx.y * 16 * K + k, K);
    load_matrix_sync(b, B + k * N + blockIdx.x * 16, N);
    mma_sync(sum, a, b, sum);
  }
  store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, sum, N, mem_row_major);
}

// The wait comes before the commit, so it waits for nothing.
KERNEL(late_commit) {
  __shared__ __align__(16) half tile[16][16];
  float sum = 0;
  for (int k = 0; k < K; k += 16) {
    if (threadIdx.x < 2)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                       (unsigned)__cvta_generic_to_shared(&tile[threadIdx.y][threadIdx.x * 8])),
                   "l"(A + ROW * K + k + threadIdx.x * 8)
                   : "memory");
    asm volatile("cp.async.wait_group 0; cp.async.commit_group;" ::: "memory");
    __syncthreads();
    for (int i = 0; i < 16; ++i)
      sum += __half2float(tile[threadIdx.y][i]) * __half2float(B[(k + i) * N + COLUMN]);
    __syncthreads();
  }
  C[ROW * N + COLUMN] = sum;
}

// For K < 16, the rest of each tile is never written.
KERNEL(bare_tail) {
  __shared__ half a[16][16], b[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  if (x < K) a[y][x] = A[ROW * K + x];
  if (y < K) b[y][x] = B[y * N + COLUMN];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 16; ++i) sum += __half2float(a[y][i]) * __half2float(b[i][x]);
  C[ROW * N + COLUMN] = sum;
}

// Odd and even lanes reach different barriers. Every index is below 256.
KERNEL(split_barrier) {
  __shared__ half t[256];
  const int i = threadIdx.y * 16 + threadIdx.x;
  if (i & 1) {
    t[i] = A[i];
    __syncthreads();
    C[i] = t[i ^ 1];
  } else {
    t[i] = B[i];
    __syncthreads();
    C[i + 256] = t[i ^ 33];
  }
}
