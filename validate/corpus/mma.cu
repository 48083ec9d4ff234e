// HGEMM with mma.sync, ldmatrix and a cp.async pipeline: C[M,N] = A[M,K] * B[N,K]^T.
// 128x128x32 block tiles, eight warps of 64x32.
#include <cuda_fp16.h>

#ifndef STAGES
#define STAGES 3
#endif
#ifndef SWIZZLE
#define SWIZZLE 1
#endif

constexpr unsigned kTileBytes = 128 * 32 * 2;

// Byte offset of a row's 16-byte chunk within a tile.
__device__ unsigned chunk_offset(int row, int chunk) {
  return row * 64 + (SWIZZLE ? chunk ^ (row / 2 % 4) : chunk) * 16;
}

__device__ void copy_tile(unsigned to, const half* from, int k) {
  for (int pass = 0; pass < 2; ++pass) {
    const int row = pass * 64 + threadIdx.x / 4, chunk = threadIdx.x % 4;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + chunk_offset(row, chunk)),
                 "l"(from + row * k + chunk * 8));
  }
}

__device__ void load_matrices(unsigned (&r)[4], unsigned from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(from));
}

__device__ void multiply_add(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

extern "C" __global__ void __launch_bounds__(256)
    mma_pipelined(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                  int m, int n, int k) {
  extern __shared__ uint4 tiles[];
  const unsigned shared = __cvta_generic_to_shared(tiles);
  const int lane = threadIdx.x % 32, row = threadIdx.x / 128 * 64, col = threadIdx.x / 32 % 4 * 32;
  const int steps = k / 32;
  a += blockIdx.y * 128 * k;
  b += blockIdx.x * 128 * k;
  const auto prefetch = [&](int step) {
    if (step < steps) {
      const unsigned stage = shared + step % STAGES * 2 * kTileBytes;
      copy_tile(stage, a + step * 32, k);
      copy_tile(stage + kTileBytes, b + step * 32, k);
    }
    asm volatile("cp.async.commit_group;");
  };
  for (int step = 0; step < STAGES - 1; ++step) prefetch(step);
  float sum[4][4][4] = {};
  for (int step = 0; step < steps; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2));
    __syncthreads();
    prefetch(step + STAGES - 1);
    const unsigned stage = shared + step % STAGES * 2 * kTileBytes;
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      unsigned left[4][4], right[2][4];
      const int chunk = part * 2 + lane / 16;
      for (int i = 0; i < 4; ++i)
        load_matrices(left[i], stage + chunk_offset(row + i * 16 + lane % 16, chunk));
      for (int j = 0; j < 2; ++j)
        load_matrices(right[j], stage + kTileBytes + chunk_offset(col + j * 16 + lane % 16, chunk));
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
          multiply_add(sum[i][j], left[i], right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
    }
  }
  c += (blockIdx.y * 128 + row + lane / 4) * n + blockIdx.x * 128 + col + lane % 4 * 2;
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int h = 0; h < 2; ++h)
        *reinterpret_cast<half2*>(c + (i * 16 + h * 8) * n + j * 8) =
            __floats2half2_rn(sum[i][j][h * 2], sum[i][j][h * 2 + 1]);
}
