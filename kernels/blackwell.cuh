// Blackwell's tensor memory and its tensor cores, as the tcgen05 rungs use them. kBlocks is 1, or 2
// for a pair of blocks that share each product.
#pragma once

#include "hopper.cuh"
#include "warps.cuh"

// These order tcgen05 operations with a barrier: the first goes before it, and the second after.
__device__ inline void fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}
__device__ inline void fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// Tensor memory has 128 lanes of 512 words. An address has the lane in its upper half.
template <int kBlocks>
struct TensorMemory {
  unsigned address;  // Lies in shared memory.

  // A whole warp calls it. It waits until the columns are free, and lets later blocks start.
  __device__ void allocate(int columns) {
    asm volatile(
        "tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;"
        " tcgen05.relinquish_alloc_permit.cta_group::%2.sync.aligned;" ::"r"(shared_address(this)),
        "r"(columns), "n"(kBlocks)
        : "memory");
  }

  __device__ void free(int columns) const {
    asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;" ::"r"(address),
                 "r"(columns), "n"(kBlocks)
                 : "memory");
  }
};

// Starts the product of 128 rows of A in each block and kColumns of B, over one panel along K. It
// replaces the sums if it is the `first`, and else is added to them. One thread calls it.
template <int kBlocks, int kColumns>
__device__ inline void start_product(unsigned sums, const Panel* a, const Panel* b, bool first) {
  // The shape and the types are data: f32 sums of f16 inputs, and a B that is stored by rows.
  constexpr unsigned kForm = 1 << 4 | 1 << 16 | kColumns / 8 << 17 | kBlocks * 128 / 16 << 24;
  constexpr unsigned long long kVersion = 1ull << 46;
#pragma unroll
  for (int k = 0; k < Panel::kSide; k += 16) {
    asm volatile(
        "{.reg .pred add; setp.ne.b32 add, %4, 0;"
        " tcgen05.mma.cta_group::%5.kind::f16 [%0], %1, %2, %3, add;}" ::"r"(sums),
        "l"(a->descriptor(0, k / 8) | kVersion), "l"(b->descriptor(k, 0) | kVersion), "r"(kForm),
        "r"(static_cast<int>(k > 0 || !first)), "n"(kBlocks));
  }
}

// Arrives at the barrier, in each block, once all of this thread's products so far are done.
template <int kBlocks>
__device__ inline void arrive_after_products(Barrier& barrier) {
  if constexpr (kBlocks == 1) {
    asm volatile(
        "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
            shared_address(&barrier))
        : "memory");
  } else {
    asm volatile(
        "tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
        " [%0], %1;" ::"r"(shared_address(&barrier)),
        "h"(static_cast<unsigned short>(3))
        : "memory");
  }
}

// Reads 16 columns of the sums. A warp can reach only its own quarter of the lanes, and each of its
// threads gets one lane: a row of the product.
__device__ inline void load_sums(unsigned sums, int column, float (&d)[16]) {
  asm volatile(
      "tcgen05.ld.sync.aligned.32x32b.x16.b32"
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];"
      " tcgen05.wait::ld.sync.aligned;"
      : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]), "=f"(d[4]), "=f"(d[5]), "=f"(d[6]),
        "=f"(d[7]), "=f"(d[8]), "=f"(d[9]), "=f"(d[10]), "=f"(d[11]), "=f"(d[12]), "=f"(d[13]),
        "=f"(d[14]), "=f"(d[15])
      : "r"(sums + (warp_index() % 4 * 32 << 16) + column));
}

__device__ inline void load_halves(unsigned sums, int column, uint4 (&chunks)[2]) {
  float d[16];
  load_sums(sums, column, d);
  half2* pairs = reinterpret_cast<half2*>(chunks);
#pragma unroll
  for (int i = 0; i < 8; ++i) pairs[i] = __floats2half2_rn(d[2 * i], d[2 * i + 1]);
}
