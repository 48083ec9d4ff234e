// Idioms of public kernels. The test needs only that both readers give the same bits.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "tests/agreement/breadth/results.cuh"

/// A number from 1 to 2.
__device__ float mantissa(U bits) { return as<float>(0x3f800000 | bits >> 9); }

// ptxas tests the two bounds with one instruction, `@P0 EXIT P1`.
KERNEL(exit_on_two_predicates) {
  const size_t row = threadIdx.x, column = blockIdx.x;
  if (row >= (size_t)in[0] % 16 + a % 64 && column >= (size_t)b * c % 3) return;
  for (U i = 0; i < a % 8; ++i) put(in[i + t % 8]);
}

KERNEL(tiles_wider_than_a_warp) {
  namespace cg = cooperative_groups;
  __shared__ cg::block_tile_memory<kBlockThreads> scratch;
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
  put(cg::reduce(tile, a, cg::plus<U>()), tile.shfl(b, 37));
}

KERNEL(half_products_and_sums) {
  const half x = mantissa(a), y = -mantissa(b), z = mantissa(c), w = mantissa(a ^ b);
  const half shared = x * y;
  put(shared + z * w, shared + z);
  const half first = x * z, second = y * w;
  put(second + first, first - second, x * half(1.0F) + y * z);
  const half before_a_branch = x * w;
  if (c % 4 != 0) put(before_a_branch + y * y);
}

KERNEL(approximate_quotients) {
  const float x = mantissa(a), y = mantissa(b), z = mantissa(c);
  put(__fdividef(x, y) - z, __fdividef(x, 16.5F), __fdividef(y, 3) + z, rsqrtf(7) * x);
}

KERNEL(saturating_conversions) {
  PUT_PTX(
      ".reg .b16 x, y; cvt.rn.satfinite.f16.f32 x, %1; cvt.rz.satfinite.bf16.f32 y, %2;"
      "mov.b32 %0, {x, y}");
  asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(in));
}

// Without optimisation, ptxas commits this group with a product of null descriptors.
KERNEL(empty_wgmma_group) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  put(a);
}
