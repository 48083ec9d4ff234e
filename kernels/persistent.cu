// Rung 12. C = A * B as libraries write it for Hopper.
//
// - There is one block for each SM, and it takes tile after tile. While the consumers write one
//   tile, the producer already fills the ring for the next.
// - Two blocks form a cluster, and take tiles one above the other. These need the same B, so each
//   block fetches half of it and multicasts that to both. Its copy engine has a third less to do.
// - setmaxnreg hands the registers that the producer's warpgroup does not need to the consumers.
// - stmatrix gathers C in shared memory, and the copy engine writes it out in whole rows while the
//   consumers go on.
//
// Look for: tensor cores that hardly pause between tiles, on a problem large enough to give each
// block several.
#include "hopper.cuh"

constexpr int kTileM = 128, kTileN = 256, kTileK = Panel::kSide, kStages = 4;
constexpr int kConsumers = kTileM / Panel::kSide, kPanelsOfB = kTileN / Panel::kSide;
constexpr int kCluster = 2;
constexpr int kProducerRegisters = 40, kConsumerRegisters = 232;  // From 168 each at the launch.

struct Stage {
  Panel a[kConsumers], b[kPanelsOfB];
};

struct Shared {
  Stage stages[kStages];
  Panel outgoing[kConsumers][2];  // One is filled while the other is copied out.
  Barrier full[kStages], empty[kStages];
};

// Calls visit(row, column) for each of this block's tiles. The clusters go down the columns of a
// band before they go across, so that those at work at one time share much of A and of B in L2.
template <class Visit>
__device__ void for_each_tile(int m, int n, Visit visit) {
  constexpr unsigned kBand = 8, kClusterRows = kCluster * kTileM;
  const unsigned down = (m + kClusterRows - 1) / kClusterRows, across = (n + kTileN - 1) / kTileN;
  for (unsigned tile = blockIdx.x / kCluster; tile < down * across; tile += gridDim.x / kCluster) {
    const unsigned top = tile / (kBand * across) * kBand, height = min(kBand, down - top);
    const unsigned in_band = tile - top * across;
    visit((top + in_band % height) * kClusterRows + blockIdx.x % kCluster * kTileM,
          in_band / height * kTileN);
  }
}

__device__ void produce(Shared& shared, const CUtensorMap& a, const CUtensorMap& b, int m, int n,
                        int steps) {
  constexpr int kOwnPanels = kPanelsOfB / kCluster, kAllBlocks = (1 << kCluster) - 1;
  unsigned turn = 0;  // The ring runs on from one tile to the next.
  for_each_tile(m, n, [&](int row, int column) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ++turn) {
      Stage& stage = shared.stages[turn % kStages];
      Barrier& full = shared.full[turn % kStages];
      shared.empty[turn % kStages].wait(turn / kStages - 1);
      full.arrive_and_expect(sizeof stage);  // The other block sends some of these bytes.
      for (int i = 0; i < kConsumers; ++i)
        stage.a[i].start_load(a, row + i * Panel::kSide, step * kTileK, full);
      for (int own = 0; own < kOwnPanels; ++own) {
        const int i = blockIdx.x % kCluster * kOwnPanels + own;
        stage.b[i].start_multicast(b, step * kTileK, column + i * Panel::kSide, full, kAllBlocks);
      }
    }
  });
}

// Like __syncthreads() for one warpgroup. Barrier 0 is the block's.
__device__ void sync_consumer(int consumer) {
  asm volatile("bar.sync %0, %1;" ::"r"(consumer + 1), "n"(kWarpgroup) : "memory");
}

// The reverse of ldmatrix: a warp writes 16 x 16 halves, and each lane gives one row's address.
__device__ void store_matrices(uint4* row, const Sums<kTileN>& sums, int first_pair) {
  const auto bits = [&](int i) {
    const half2 pair = sums.pair(first_pair + i);
    return *reinterpret_cast<const unsigned*>(&pair);
  };
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
      "r"(bits(0)), "r"(bits(1)), "r"(bits(2)), "r"(bits(3))
      : "memory");
}

__device__ void store_tile(const Sums<kTileN>& sums, Shared& shared, int consumer,
                           const CUtensorMap& c, int row, int column) {
  const unsigned thread = threadIdx.x % kWarpgroup;
  const unsigned own_row = thread / 32 * 16 + thread % 16, own_chunk = thread / 16 % 2;
#pragma unroll
  for (int i = 0; i < kPanelsOfB; ++i) {
    Panel& panel = shared.outgoing[consumer][i % 2];
    // The copy before last must have read this panel.
    if (thread == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    sync_consumer(consumer);
#pragma unroll
    for (int chunk = 0; chunk < 8; chunk += 2) {
      store_matrices(&panel.chunks[own_row][(chunk + own_chunk) ^ own_row % 8], sums,
                     (i * 8 + chunk) * 2);
    }
    fence_for_async_units();
    sync_consumer(consumer);
    if (thread == 0) panel.start_store(c, row, column + i * Panel::kSide);
  }
}

__device__ void consume(Shared& shared, int consumer, const CUtensorMap& c, int m, int n,
                        int steps) {
  const unsigned thread = threadIdx.x % kWarpgroup;
  // Both producers write to a stage, so both must hear that it is free.
  const auto release = [&](unsigned turn) {
    if (thread < kCluster) shared.empty[turn % kStages].arrive_in_block(thread);
  };
  unsigned turn = 0;
  Sums<kTileN> sums;
  for_each_tile(m, n, [&](int row, int column) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ++turn) {
      const Stage& stage = shared.stages[turn % kStages];
      shared.full[turn % kStages].wait(turn / kStages);
      sums.start_product(stage.a[consumer], stage.b, step == 0);
      sums.wait<1>();
      if (step > 0) release(turn - 1);
    }
    sums.wait<0>();
    release(turn - 1);
    store_tile(sums, shared, consumer, c, row + consumer * Panel::kSide, column);
  });
  if (thread == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__((kConsumers + 1) * kWarpgroup, 1)
    persistent(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
               const __grid_constant__ CUtensorMap c, int m, int n, int k) {
  extern __shared__ Shared shared[];
  const int group = warpgroup_index(), steps = (k + kTileK - 1) / kTileK;

  if (threadIdx.x == 0) {
    for (Barrier& full : shared->full) full.init(1);
    for (Barrier& empty : shared->empty) empty.init(kConsumers * kCluster);
    fence_for_async_units();
  }
  sync_cluster();

  if (group < kConsumers) {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
    consume(*shared, group, c, m, n, steps);
  } else {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    if (threadIdx.x % kWarpgroup == 0) produce(*shared, a, b, m, n, steps);
  }
  sync_cluster();  // A block must not leave while the other may still arrive at its barriers.
}
