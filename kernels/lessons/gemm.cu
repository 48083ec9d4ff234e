// C = A * B^T on the tensor cores, with four choices that are made when it is compiled:
//   TILE     the rows and columns of C that a block computes; each warp takes 32 x 32 of them
//   STAGES   the tiles of A and of B that shared memory holds, of which all but one are in flight
//   PADDING  unused halves after each row of a tile
//   SWIZZLE  whether the 16-byte chunks of each row are permuted
#include <cuda_fp16.h>

constexpr int kDepth = 64;  // A tile covers 64 of K, so its rows have 8 chunks.
constexpr int kPitch = (kDepth + PADDING) * 2;
constexpr int kTileBytes = TILE * kPitch;
constexpr int kThreads = TILE / 32 * TILE;

__device__ unsigned place(unsigned tile, int row, int chunk) {
  return tile + row * kPitch + (SWIZZLE ? chunk ^ row % 8 : chunk) * 16;
}

__device__ void start_copy(unsigned tile, const half* from, int k) {
#pragma unroll
  for (int first = 0; first < TILE; first += kThreads / 8) {
    const int row = first + threadIdx.x / 8, chunk = threadIdx.x % 8;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(place(tile, row, chunk)),
                 "l"(from + row * k + chunk * 8));
  }
}

// Loads 16 rows and 16 of K, as four matrices of 8 x 8.
__device__ void load(unsigned (&to)[4], unsigned tile, int row, int slice) {
  const int lane = threadIdx.x % 32;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(place(tile, row + lane % 16, 2 * slice + lane / 16)));
}

__device__ void multiply(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

extern "C" __global__ void gemm(const half* a, const half* b, float* c, int n, int k) {
  extern __shared__ __align__(128) char shared[];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, steps = k / kDepth;
  const int top = warp / (TILE / 32) * 32, left = warp % (TILE / 32) * 32;
  const auto stage = [&](int step) -> unsigned {
    return __cvta_generic_to_shared(shared) + step % STAGES * 2 * kTileBytes;
  };

  float sums[2][4][4] = {};
#pragma unroll 1
  for (int step = 1 - STAGES; step < steps; ++step) {
    if (const int ahead = step + STAGES - 1; ahead < steps) {
      start_copy(stage(ahead), a + blockIdx.y * TILE * k + ahead * kDepth, k);
      start_copy(stage(ahead) + kTileBytes, b + blockIdx.x * TILE * k + ahead * kDepth, k);
    }
    asm volatile("cp.async.commit_group;");
    if (step < 0) continue;
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 1) : "memory");
    __syncthreads();
#pragma unroll 1
    for (int slice = 0; slice < kDepth / 16; ++slice) {
      unsigned from_a[2][4], from_b[2][4];
      for (int i = 0; i < 2; ++i) {
        load(from_a[i], stage(step), top + 16 * i, slice);
        load(from_b[i], stage(step) + kTileBytes, left + 16 * i, slice);
      }
      for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 4; ++j)
          multiply(sums[i][j], from_a[i], from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
      }
    }
    __syncthreads();
  }

  c += (blockIdx.y * TILE + top + lane / 4) * n + blockIdx.x * TILE + left + lane % 4 * 2;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const float* pair = &sums[i / 2][j][i % 2 * 2];
      *reinterpret_cast<float2*>(c + 8 * i * n + 8 * j) = make_float2(pair[0], pair[1]);
    }
  }
}
