// Warp-specialised Hopper HGEMM: C[M,N] = A[M,K] * B[N,K]^T. One warpgroup feeds a ring of
// 128xBNx64 stages through the bulk tensor copy engine; two consume it with wgmma.
#include <cuda.h>
#include <cuda_fp16.h>

#ifndef STAGES
#define STAGES 4
#endif
#ifndef BN
#define BN 128
#endif

constexpr unsigned kLeftBytes = 128 * 64 * 2, kStageBytes = kLeftBytes + BN * 64 * 2;

__device__ void wait(unsigned barrier, unsigned parity) {
  unsigned done = 0;
  while (!done)
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, "
        "p;}"
        : "=r"(done)
        : "r"(barrier), "r"(parity)
        : "memory");
}

__device__ void copy_tile(unsigned to, const CUtensorMap& map, int col, int row, unsigned barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(to),
      "l"(&map), "r"(col), "r"(row), "r"(barrier)
      : "memory");
}

// A K-major operand with the 128-byte swizzle: eight-row groups lie 1024 bytes apart.
__device__ unsigned long long descriptor(unsigned address) {
  return (address & 0x3FFFF) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
}

#define SUM4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUM16(i) SUM4(i), SUM4(i + 4), SUM4(i + 8), SUM4(i + 12)
__device__ __forceinline__ void multiply_add(float (&d)[64], unsigned a, unsigned b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
      "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,"
      "%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, "
      "%64, %65, 1, 1, 1, 0, 0;"
      : SUM16(0), SUM16(16), SUM16(32), SUM16(48)
      : "l"(descriptor(a)), "l"(descriptor(b)));
}

extern "C" __global__ void __launch_bounds__(384, 1)
    wgmma_specialised(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                      half* __restrict__ c, int m, int n, int k) {
  extern __shared__ uint4 tiles[];
  __shared__ unsigned long long barriers[2 * STAGES];
  const unsigned ring = (static_cast<unsigned>(__cvta_generic_to_shared(tiles)) + 1023) & ~1023u;
  const unsigned full = __cvta_generic_to_shared(barriers), empty = full + 8 * STAGES;
  const int group = threadIdx.x / 128, t = threadIdx.x % 128, steps = k / 64;
  if (threadIdx.x == 0) {
    for (int s = 0; s < STAGES; ++s) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full + 8 * s));
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 2;" ::"r"(empty + 8 * s));
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();

  if (group == 0) {
    if (t != 0) return;
    for (int step = 0; step < steps; ++step) {
      const int s = step % STAGES;
      wait(empty + 8 * s, (step / STAGES + 1) % 2);
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full + 8 * s),
                   "r"(kStageBytes)
                   : "memory");
      copy_tile(ring + s * kStageBytes, a, step * 64, blockIdx.y * 128, full + 8 * s);
      copy_tile(ring + s * kStageBytes + kLeftBytes, b, step * 64, blockIdx.x * BN, full + 8 * s);
    }
    return;
  }

  float sum[BN / 128][64] = {};
  for (int step = 0; step < steps; ++step) {
    const int s = step % STAGES;
    const unsigned left = ring + s * kStageBytes + (group - 1) * 64 * 128;
    const unsigned right = ring + s * kStageBytes + kLeftBytes;
    wait(full + 8 * s, step / STAGES % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int part = 0; part < 4; ++part)
#pragma unroll
      for (int j = 0; j < BN / 128; ++j)
        multiply_add(sum[j], left + part * 32, right + j * 128 * 128 + part * 32);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (t == 0)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(empty + 8 * s) : "memory");
  }
  c += (blockIdx.y * 128 + (group - 1) * 64 + t / 32 * 16 + t % 32 / 4) * n + blockIdx.x * BN +
       t % 4 * 2;
#pragma unroll
  for (int j = 0; j < BN / 8; ++j) {
    const float* d = &sum[j / 16][j % 16 * 4];
    *reinterpret_cast<half2*>(c + j * 8) = __floats2half2_rn(d[0], d[1]);
    *reinterpret_cast<half2*>(c + 8 * n + j * 8) = __floats2half2_rn(d[2], d[3]);
  }
}
