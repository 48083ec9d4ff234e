// C = A * B with wgmma, in tiles that are 128 wide and 64 deep.
#include "../../kernels/hopper.cuh"
#include "tiles.cuh"

constexpr int kSide = Panel::kSide, kTileN = 2 * kSide;

template <int kWarpgroups>
struct Stage {
  Panel a[kWarpgroups], b[2];

  // The box of `map_a` must be as tall as all panels of A together.
  __device__ void start_load(const CUtensorMap& map_a, const CUtensorMap& map_b, int top, int left,
                             int step, Barrier& landed) {
    landed.arrive_and_expect(sizeof *this);
    a->start_load(map_a, top, step * kSide, landed);
    for (int i = 0; i < 2; ++i) b[i].start_load(map_b, step * kSide, left + i * kSide, landed);
  }
};

// One warpgroup and one stage: only the other blocks of the SM hide the copies.
extern "C" __global__ void __launch_bounds__(kWarpgroup)
    unpipelined(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                half* __restrict__ c, int m, int n, int k) {
  __shared__ Stage<1> stage;
  __shared__ Barrier landed;
  const int top = blockIdx.y * kSide, left = blockIdx.x * kTileN;
  if (threadIdx.x == 0) {
    landed.init(1);
    fence_for_async_units();
  }

  Sums<kTileN> sums;
#pragma unroll 1
  for (int step = 0; step * kSide < k; ++step) {
    __syncthreads();
    if (threadIdx.x == 0) stage.start_load(a, b, top, left, step, landed);
    landed.wait(step);
    sums.start_product(*stage.a, stage.b, step == 0);
    sums.wait<0>();
  }
  sums.store(c, top, left, m, n);
}

// Two warpgroups fill three stages themselves with cp.async, while their products run.
extern "C" __global__ void __launch_bounds__(2 * kWarpgroup)
    fed_by_cp_async(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                    int m, int n, int k) {
  constexpr int kStages = 3;
  using PanelTile = Tile<kSide, kSide, 2 * kWarpgroup, Layout::swizzled>;  // Laid out as a Panel.
  extern __shared__ Stage<2> stages[];
  const int top = blockIdx.y * 2 * kSide, left = blockIdx.x * kTileN;
  const int group = warpgroup_index(), steps = k / kSide;
  const auto start_step = [&](int step) {
    if (step < steps) {
      Stage<2>& stage = stages[step % kStages];
      for (int i = 0; i < 2; ++i) {
        reinterpret_cast<PanelTile&>(stage.a[i])
            .start_load(a + (top + i * kSide) * k + step * kSide, k);
        reinterpret_cast<PanelTile&>(stage.b[i])
            .start_load(b + step * kSide * n + left + i * kSide, n);
      }
    }
    __pipeline_commit();
  };

  Sums<kTileN> sums;
  for (int step = 0; step < kStages - 1; ++step) start_step(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(kStages - 2);
    fence_for_async_units();
    __syncthreads();
    const Stage<2>& stage = stages[step % kStages];
    sums.start_product(stage.a[group], stage.b, step == 0);
    start_step(step + kStages - 1);
    sums.wait<0>();
  }
  sums.store(c, top + group * kSide, left, m, n);
}

constexpr int kConsumers = 3, kRingStages = 5;

struct Ring {
  Stage<kConsumers> stages[kRingStages];
  Barrier full[kRingStages], empty[kRingStages];
};

// 192 x 128 tiles. Warpgroup 0 produces. Each of the others leaves one group of wgmma in flight,
// so its warps free a stage one step late.
extern "C" __global__ void __launch_bounds__((1 + kConsumers) * kWarpgroup)
    three_consumers(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                    half* __restrict__ c, int m, int n, int k) {
  extern __shared__ Ring ring[];
  const int top = blockIdx.x * kConsumers * kSide, left = blockIdx.y * kTileN;
  const int consumer = warpgroup_index() - 1, steps = (k + kSide - 1) / kSide;
  if (threadIdx.x < kRingStages) {
    ring->full[threadIdx.x].init(1);
    ring->empty[threadIdx.x].init(kConsumers * kWarpgroup / 32);
    fence_for_async_units();
  }
  __syncthreads();

  if (consumer < 0) {
    if (threadIdx.x != 0) return;
    for (int step = 0; step < steps; ++step) {
      const int slot = step % kRingStages;
      ring->empty[slot].wait(step / kRingStages - 1);
      ring->stages[slot].start_load(a, b, top, left, step, ring->full[slot]);
    }
    return;
  }

  Sums<kTileN> sums;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kRingStages;
    ring->full[slot].wait(step / kRingStages);
    sums.start_product(ring->stages[slot].a[consumer], ring->stages[slot].b, step == 0);
    sums.wait<1>();
    if (step > 0 && threadIdx.x % 32 == 0) ring->empty[(step - 1) % kRingStages].arrive();
  }
  sums.wait<0>();
  sums.store(c, top + consumer * kSide, left, m, n);
}
