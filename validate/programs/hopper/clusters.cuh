// Distributed shared memory, and the shared memory that wgmma reads.
#pragma once

#include "cases.cuh"

enum class Remote { load, store, atomic, arrive, async_store, bulk_copy, split_copy, multicast };

__device__ inline unsigned in_block(const void* place, unsigned rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(place)), "r"(rank));
  return address;
}

__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/// Block 1 reaches into the block of rank `rank`. Block 0 either stays or has long exited.
__global__ void __cluster_dims__(2, 1, 1)
    reach_peer(Remote how, unsigned rank, bool peer_stays, const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned data[8];
  __shared__ unsigned long long full;
  for (unsigned& word : data) word = 7 + blockIdx.x;
  init_and_expect(shared_address(&full), how == Remote::async_store ? 4 : 16);
  if (how == Remote::arrive)
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&full)) : "memory");
  meet_cluster();
  if (blockIdx.x == 0 && !peer_stays) return;
  if (blockIdx.x == 1) {
#pragma unroll 1
    for (int i = 0; i < 20; ++i) __nanosleep(1000);
    const unsigned place = in_block(data, rank), barrier = in_block(&full, rank);
    unsigned got = 0;
    if (how == Remote::load)
      asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(got) : "r"(place) : "memory");
    if (how == Remote::store)
      asm volatile("st.shared::cluster.u32 [%0], 1;" ::"r"(place) : "memory");
    if (how == Remote::atomic)
      asm volatile("atom.shared::cluster.add.u32 %0, [%1], 1;" : "=r"(got) : "r"(place) : "memory");
    if (how == Remote::arrive)
      asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
    if (how == Remote::async_store) {
      asm volatile(
          "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], 1, [%1];" ::"r"(place),
          "r"(barrier)
          : "memory");
    }
    if (how == Remote::bulk_copy) {
      asm volatile(
          "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 16, "
          "[%2];" ::"r"(place),
          "r"(shared_address(data + 4)), "r"(barrier)
          : "memory");
    }
    if (how == Remote::split_copy) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, "
          "[%2];" ::"r"(place),
          "l"(in), "r"(shared_address(&full))
          : "memory");
    }
    if (how == Remote::multicast) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1], 16, [%2], %3;" ::"r"(shared_address(data)),
          "l"(in), "r"(shared_address(&full)), "h"(static_cast<unsigned short>(3))
          : "memory");
    }
    out[2] = got;
  }
  out[blockIdx.x] = wait_briefly(shared_address(&full));
  if (peer_stays) meet_cluster();
}

/// A whole warpgroup multiplies tiles that start `offset` bytes into its shared memory.
__global__ void multiply_at(unsigned offset, unsigned* out) {
  __shared__ alignas(1024) unsigned tile[512];
  for (int i = threadIdx.x; i < 512; i += 128) tile[i] = 0x3c003c00;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const unsigned long long where = (shared_address(tile) + offset) >> 4 | 8ull << 16 | 16ull << 32;
  float a = 0, b = 0, c = 0, d = 0;
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
      : "l"(where)
      : "memory");
  out[threadIdx.x] = a + b + c + d;
}

inline void add_cluster_cases(Cases& cases) {
  const auto add = [&](const std::string& name, Remote how, unsigned rank, bool peer_stays) {
    cases[name] = [=] {
      unsigned* out = buffer_of({0xdead});
      reach_peer<<<2, 1>>>(how, rank, peer_stays, buffer_of({3}), out);
      report(out, 3);
    };
  };
  const std::pair<std::string, Remote> accesses[] = {{"load", Remote::load},
                                                     {"store", Remote::store},
                                                     {"atomic", Remote::atomic},
                                                     {"arrive", Remote::arrive},
                                                     {"async-store", Remote::async_store},
                                                     {"copy", Remote::bulk_copy},
                                                     {"multicast", Remote::multicast}};
  for (const auto& [name, how] : accesses) {
    add("peer-" + name, how, 0, true);
    add("exited-peer-" + name, how, 0, false);
  }
  add("absent-peer-load", Remote::load, 2, true);
  add("absent-peer-arrive", Remote::arrive, 2, true);
  add("peer-copy-own-mbarrier", Remote::split_copy, 0, true);
  for (const unsigned offset : {0, 65536}) {
    cases[offset == 0 ? "wgmma-inside" : "wgmma-outside"] = [=] {
      unsigned* out = buffer_of({0xdead});
      multiply_at<<<1, 128>>>(offset, out);
      report(out, 1);
    };
  }
}
