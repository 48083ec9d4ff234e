// Times Hopper's asynchronous units, in one cluster of two blocks. Each element of `cycles` is the
// last of four passes, so caches are warm; docs/hopper.md names them.
#include <cuda.h>

#define ASM(text, ...) asm volatile(text __VA_ARGS__ : "memory")

using u64 = unsigned long long;

struct Mbarrier {
  unsigned address, parity = 0;

  __device__ void expect(unsigned bytes) const {
    ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", : : "r"(address), "r"(bytes));
  }
  __device__ bool try_wait() const {
    unsigned done;
    ASM("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}",
        : "=r"(done)
        : "r"(address), "r"(parity));
    return done != 0;
  }
  __device__ void wait() {
    while (!try_wait()) {
    }
    parity ^= 1;
  }
};

__device__ void sync_cluster() {
  ASM("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;", : :);
}

__device__ unsigned in_other_block(unsigned address) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(blockIdx.x ^ 1));
  return address;
}

template <class Work>
__device__ void time(unsigned*& cycles, Work work) {
  unsigned taken = 0;
#pragma unroll 1
  for (int pass = 0; pass < 4; ++pass) {
    __syncwarp();
    sync_cluster();
    const unsigned start = clock();
    work();
    taken = clock() - start;
  }
  if (threadIdx.x == 0 && blockIdx.x == 0) *cycles = taken;
  ++cycles;
}

template <int kCopies>
__device__ void load(Mbarrier& barrier, unsigned tile, const CUtensorMap& map, int rows) {
  if (threadIdx.x != 0 || blockIdx.x != 0) return;
  barrier.expect(kCopies * rows * 128);
#pragma unroll
  for (int i = 0; i < kCopies; ++i) {
    ASM("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%3, 0}], [%2];",
        :
        : "r"(tile), "l"(&map), "r"(barrier.address), "r"(64 * i));
  }
  barrier.wait();
}

__device__ void store(unsigned tile, const CUtensorMap& map) {
  if (threadIdx.x != 0 || blockIdx.x != 0) return;
  ASM("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {0, 0}], [%0];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
      :
      : "r"(tile), "l"(&map));
}

template <int kProducts>
__device__ void multiply(float (&d)[4], unsigned tile) {
  const u64 descriptor = (tile & 0x3ffff) >> 4 | 64ULL << 32 | 1ULL << 62;
  ASM("wgmma.fence.sync.aligned;", : :);
#pragma unroll
  for (int i = 0; i < kProducts; ++i) {
    ASM("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, "
        "0;",
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "l"(descriptor));
  }
  ASM("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", : :);
}

extern "C" __global__ void __cluster_dims__(2)
    hopper(const __grid_constant__ CUtensorMap row, const __grid_constant__ CUtensorMap box,
           unsigned* cycles) {
  __shared__ alignas(1024) char memory[16384];
  __shared__ u64 barriers[4];
  const unsigned tile = __cvta_generic_to_shared(memory),
                 first = __cvta_generic_to_shared(barriers);
  Mbarrier landed{first}, ping{first + 8}, pong{first + 16}, remote{first + 24};
  if (threadIdx.x < 4) ASM("mbarrier.init.shared.b64 [%0], 1;", : : "r"(first + 8 * threadIdx.x));
  ASM("fence.proxy.async;", : :);
  __syncthreads();
  float d[4] = {};
  unsigned word = 0;

  time(cycles, [] {});
  time(cycles, [&] { load<1>(landed, tile, row, 1); });
  time(cycles, [&] { load<16>(landed, tile, row, 1); });
  time(cycles, [&] { load<1>(landed, tile, box, 128); });
  time(cycles, [&] { load<8>(landed, tile, box, 128); });
  time(cycles, [&] { store(tile, row); });
  time(cycles, [&] { store(tile, box); });
  time(cycles, [&] { multiply<1>(d, tile); });
  time(cycles, [&] { multiply<16>(d, tile); });
  time(cycles, [&] {
    if (ping.try_wait()) __trap();
  });
  time(cycles, [&] {
    for (int i = 0; i < 8; ++i) {
      if (threadIdx.x == 0) ping.expect(0), pong.wait();
      if (threadIdx.x == 32) ping.wait(), pong.expect(0);
    }
  });
  time(cycles, [&] {
    for (int i = 0; i < 8 && threadIdx.x == 0; ++i) {
      ASM("mbarrier.arrive.shared::cluster.b64 _, [%0];", : : "r"(in_other_block(remote.address)));
      remote.wait();
    }
  });
  time(cycles, [&] {
    for (int i = 0; i < 8; ++i) sync_cluster();
  });
  time(cycles, [&] {
    for (int i = 0; i < 9; ++i)
      ASM("ld.volatile.shared::cluster.u32 %0, [%1];",
          : "=r"(word)
          : "r"(in_other_block(tile + (word & 4))));
  });
  sync_cluster();
  if (threadIdx.x == 0 && d[0] + d[1] + d[2] + d[3] == 1) *cycles = word;
}
