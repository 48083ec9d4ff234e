// Rung 11. C = A * B by warps with different jobs.
//
// One thread, the producer, only starts copies. Two warpgroups, the consumers, only multiply. They
// meet at two barriers for each stage of a ring: `full` says that its tiles have landed, and
// `empty` that both consumers have read them. The block as a whole never stops, and a consumer
// starts each product before it waits for the one before, so the tensor cores always have work.
//
// Look for: tensor cores that are busy throughout the loop, and idle only while a block fills its
// ring at the start and writes C at the end.
#include "hopper.cuh"

constexpr int kTileM = 128, kTileN = 256, kTileK = Panel::kSide, kStages = 4;
constexpr int kConsumers = kTileM / Panel::kSide, kPanelsOfB = kTileN / Panel::kSide;

struct Stage {
  Panel a[kConsumers], b[kPanelsOfB];
};

struct Ring {
  Stage stages[kStages];
  Barrier full[kStages], empty[kStages];
};

__device__ void produce(Ring& ring, const CUtensorMap& a, const CUtensorMap& b, int row, int column,
                        int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    Stage& stage = ring.stages[slot];
    ring.empty[slot].wait(step / kStages - 1);  // The previous lap's; the first lap does not wait.
    ring.full[slot].arrive_and_expect(sizeof stage);
    for (int i = 0; i < kConsumers; ++i)
      stage.a[i].start_load(a, row + i * Panel::kSide, step * kTileK, ring.full[slot]);
    for (int i = 0; i < kPanelsOfB; ++i)
      stage.b[i].start_load(b, step * kTileK, column + i * Panel::kSide, ring.full[slot]);
  }
}

__device__ void consume(Ring& ring, int consumer, int steps, Sums<kTileN>& sums) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = ring.stages[step % kStages];
    ring.full[step % kStages].wait(step / kStages);
    sums.start_product(stage.a[consumer], stage.b, step == 0);
    sums.wait<1>();  // The step before is done, and its stage can go back to the producer.
    if (step > 0 && threadIdx.x % kWarpgroup == 0) ring.empty[(step - 1) % kStages].arrive();
  }
  sums.wait<0>();
}

// The consumers come first, since a warpgroup must start at a multiple of four warps.
extern "C" __global__ void __launch_bounds__(kConsumers* kWarpgroup + 32)
    warp_specialised(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                     half* __restrict__ c, int m, int n, int k) {
  extern __shared__ Ring ring[];
  const int row = blockIdx.y * kTileM, column = blockIdx.x * kTileN;
  const int group = warpgroup_index(), steps = (k + kTileK - 1) / kTileK;

  if (threadIdx.x == 0) {
    for (Barrier& full : ring->full) full.init(1);
    for (Barrier& empty : ring->empty) empty.init(kConsumers);
    fence_for_async_units();
  }
  __syncthreads();

  if (group < kConsumers) {
    Sums<kTileN> sums;
    consume(*ring, group, steps, sums);
    sums.store(c, row + group * Panel::kSide, column, m, n);
  } else if (threadIdx.x % 32 == 0) {
    produce(*ring, a, b, row, column, steps);
  }
}
