// Bulk and tensor copies. Shared memory starts with a pattern and is written out whole, so a byte
// that lands in the wrong place shows.
#include "../../../kernels/hopper.cuh"

constexpr int kWords = 2048;

struct Scratch {
  alignas(1024) unsigned words[kWords];
  Barrier landed;

  __device__ void prepare(const unsigned* pattern) {
    for (int i = threadIdx.x; i < kWords; i += blockDim.x) words[i] = pattern[i] + blockIdx.x;
    if (threadIdx.x == 0) landed.init(1);
    fence_for_async_units();
    __syncthreads();
  }

  __device__ void write_out(unsigned* out) {
    landed.wait(0);
    for (int i = threadIdx.x; i < kWords; i += blockDim.x) out[blockIdx.x * kWords + i] = words[i];
  }

  __device__ unsigned at(int byte) const { return shared_address(words) + byte; }
  __device__ unsigned barrier() const { return shared_address(&landed); }
};

// Where a box starts, innermost coordinate first, and its place in shared memory.
struct Corner {
  int x[5];
  int shared_offset;
};

struct Loads {
  Corner corner;
  CUtensorMap maps[5];
  int bytes[5];
};

struct Stores {
  Corner corner;
  const CUtensorMap* maps[5];
};

#define FOR_EACH_RANK(COPY) \
  COPY(1, "%3")             \
  COPY(2, "%3, %4")         \
  COPY(3, "%3, %4, %5")     \
  COPY(4, "%3, %4, %5, %6") \
  COPY(5, "%3, %4, %5, %6, %7")
#define COPY_OPERANDS(map)                                                                   \
  "r"(scratch.at(corner.shared_offset)), "l"(map), "r"(scratch.barrier()), "r"(corner.x[0]), \
      "r"(corner.x[1]), "r"(corner.x[2]), "r"(corner.x[3]), "r"(corner.x[4])

__device__ void finish_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Block i loads a box of i + 1 dimensions.
extern "C" __global__ void tensor_loads(const __grid_constant__ Loads loads,
                                        const unsigned* pattern, unsigned* out) {
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  const Corner& corner = loads.corner;
#define LOAD(rank, coordinates)                                                                   \
  if (threadIdx.x == 0 && blockIdx.x + 1 == rank) {                                               \
    scratch.landed.arrive_and_expect(loads.bytes[rank - 1]);                                      \
    asm volatile("cp.async.bulk.tensor." #rank                                                    \
                 "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" coordinates \
                 "}], [%2];" ::COPY_OPERANDS(&loads.maps[rank - 1])                               \
                 : "memory");                                                                     \
  }
  FOR_EACH_RANK(LOAD)
  scratch.write_out(out);
}

// Block i stores a box of i + 1 dimensions. The maps lie in global memory.
extern "C" __global__ void tensor_stores(Stores stores, const unsigned* pattern) {
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  if (threadIdx.x != 0) return;
  const Corner& corner = stores.corner;
#define STORE(rank, coordinates)                                      \
  if (blockIdx.x + 1 == rank) {                                       \
    asm volatile("cp.async.bulk.tensor." #rank                        \
                 "d.global.shared::cta.bulk_group [%1, {" coordinates \
                 "}], [%0];" ::COPY_OPERANDS(stores.maps[rank - 1])   \
                 : "memory");                                         \
  }
  FOR_EACH_RANK(STORE)
  finish_stores();
}

// Two loads on one barrier; then stores in two groups, of which the first's source is reused.
extern "C" __global__ void bulk(const unsigned* pattern, const char* in, unsigned* out,
                                char* stored) {
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  const auto load = [&](int to, int from, int bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(scratch.at(to)),
        "l"(in + from), "r"(bytes), "r"(scratch.barrier())
        : "memory");
  };
  const auto store = [&](int to, int from, int bytes) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::
            "l"(stored + to),
        "r"(scratch.at(from)), "r"(bytes)
        : "memory");
  };
  if (threadIdx.x == 0) {
    scratch.landed.arrive_and_expect(16 + 3024);
    load(48, 4000, 16);
    load(1040, 112, 3024);
  }
  scratch.write_out(out);
  __syncthreads();
  if (threadIdx.x != 0) return;
  store(16, 32, 64);
  store(528, 1024, 2000);
  asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
  scratch.words[10] = 12345;
  fence_for_async_units();
  store(4000, 32, 64);
  finish_stores();
}

// Prefetches and cache hints, which change no value.
extern "C" __global__ void hints(const CUtensorMap* map, const unsigned* pattern, unsigned* out) {
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  if (threadIdx.x == 0) {
    constexpr unsigned long long kEvictFirst = 0x12F0000000000000;
    asm volatile("prefetch.tensormap [%0];" ::"l"(map));
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 256;" ::"l"(pattern));
    asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %1}];" ::"l"(map), "r"(8));
    scratch.landed.arrive_and_expect(1024);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
        " [%0], [%1, {%2, %2}], [%3], %4;" ::"r"(scratch.at(0)),
        "l"(map), "r"(8), "r"(scratch.barrier()), "l"(kEvictFirst)
        : "memory");
  }
  scratch.write_out(out);
}

// Copies that add to global memory: halves through a tensor map, and integers in bulk.
extern "C" __global__ void reductions(const __grid_constant__ CUtensorMap map,
                                      const unsigned* pattern, unsigned* integers) {
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%1, %1}], [%2];" ::
          "l"(&map),
      "r"(8), "r"(scratch.at(0))
      : "memory");
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 256;" ::"l"(
                   integers + 4),
               "r"(scratch.at(64))
               : "memory");
  finish_stores();
}

// In each cluster of four, block 0 multicasts a box, block 1 multicasts a run of bytes, and every
// block copies from its own shared memory to the next one's.
extern "C" __global__ void multicast(const __grid_constant__ CUtensorMap map,
                                     const unsigned* pattern, const char* in, unsigned* out,
                                     unsigned short box_blocks, unsigned short run_blocks) {
  constexpr int kBoxBytes = 1024, kRunBytes = 400, kPassedBytes = 96;
  __shared__ Scratch scratch;
  scratch.prepare(pattern);
  sync_cluster();
  const int rank = blockIdx.x % 4;
  if (threadIdx.x == 0) {
    scratch.landed.arrive_and_expect((box_blocks >> rank & 1) * kBoxBytes +
                                     (run_blocks >> rank & 1) * kRunBytes + kPassedBytes);
    if (rank == 0) {
      reinterpret_cast<Panel*>(scratch.words)
          ->start_multicast(map, blockIdx.x, 8, scratch.landed, box_blocks);
    }
    if (rank == 1) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1], %2, [%3], %4;" ::"r"(scratch.at(2064)),
          "l"(in + blockIdx.x * 16), "n"(kRunBytes), "r"(scratch.barrier()), "h"(run_blocks)
          : "memory");
    }
    asm volatile(
        "{.reg .b32 to, barrier; mapa.shared::cluster.u32 to, %0, %4;"
        " mapa.shared::cluster.u32 barrier, %3, %4;"
        " cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
        " [to], [%1], %2, [barrier];}" ::"r"(scratch.at(4096)),
        "r"(scratch.at(6000)), "n"(kPassedBytes), "r"(scratch.barrier()), "r"((rank + 1) % 4)
        : "memory");
  }
  scratch.write_out(out);
  sync_cluster();
}
