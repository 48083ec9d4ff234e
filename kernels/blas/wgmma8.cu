// 8-bit floats on Hopper: a producer warp and two consumer warpgroups for a tile of 128 x 128.
//
// wgmma keeps only 13 fraction bits of such sums. Unless the call asks for fast accumulation, each
// step of 128 along K therefore starts from zero, and is then added to the totals in f32.
#include "float8.cuh"
#include "wgmma_instructions.cuh"

constexpr int kTile = 128, kConsumers = kTile / kWgmmaRows;

struct alignas(1024) Stage {
  Line a[kTile], b[kTile];
};

struct Shared {
  union {
    Stage stages[kWgmma8Stages];
    SumStrip<kWgmmaRows, kTile> strips[kConsumers];
  };
  Barrier full[kWgmma8Stages], empty[kWgmma8Stages];
};
static_assert(sizeof(Shared) <= kWgmma8SharedBytes);

template <bool kAIsE5m2, bool kBIsE5m2>
__device__ void start_step(float (&d)[kTile / 2], uint64_t a, uint64_t b, bool adds) {
#define WGMMA8(types)                                                        \
  asm volatile(                                                              \
      "{.reg .pred add; setp.ne.b32 add, %66, 0;"                            \
      " wgmma.mma_async.sync.aligned.m64n128k32.f32." types " {" REGISTERS60 \
      ", %60, %61, %62, %63}, %64, %65, add, 1, 1;}"                         \
      : SUMS64(0)                                                            \
      : "l"(a + 2 * i), "l"(b + 2 * i), "r"(int(adds || i > 0)))
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if constexpr (kAIsE5m2)
      WGMMA8("e5m2.e4m3");
    else if constexpr (kBIsE5m2)
      WGMMA8("e4m3.e5m2");
    else
      WGMMA8("e4m3.e4m3");
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <bool kAIsE5m2, bool kBIsE5m2, bool kSumsQuickly>
__device__ void consume(Shared& shared, int consumer, int steps, Sums<kTile>& totals) {
  Sums<kTile> partial;
  Sums<kTile>& sums = kSumsQuickly ? totals : partial;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = shared.stages[step % kWgmma8Stages];
    shared.full[step % kWgmma8Stages].wait(step / kWgmma8Stages);
    start_step<kAIsE5m2, kBIsE5m2>(sums.values, descriptor_of(stage.a + consumer * kWgmmaRows),
                                   descriptor_of(stage.b), kSumsQuickly);
    sums.wait<kSumsQuickly ? 1 : 0>();
    const int done = kSumsQuickly ? step - 1 : step;
    if (done >= 0 && threadIdx.x % kWarpgroup == 0) shared.empty[done % kWgmma8Stages].arrive();
    if constexpr (!kSumsQuickly) {
#pragma unroll
      for (int i = 0; i < kTile / 2; ++i) totals.values[i] += partial.values[i];
    }
  }
  if constexpr (kSumsQuickly) totals.wait<0>();
}

extern "C" __global__ void __launch_bounds__(kWgmma8Threads, 1)
    KERNEL(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
           const __grid_constant__ Problem problem, const __grid_constant__ Schedule schedule,
           const __grid_constant__ Float8Problem float8) {
  extern __shared__ Shared shared[];
  const int group = warpgroup_index(), steps = schedule.steps_per_split;
  const int batch = blockIdx.x / (schedule.down * schedule.across);
  const int row = blockIdx.x % schedule.down * kTile;
  const int column = blockIdx.x / schedule.down % schedule.across * kTile;
  if (threadIdx.x == 0) {
    for (Barrier& full : shared->full) full.init(1);
    for (Barrier& empty : shared->empty) empty.init(kConsumers);
    fence_for_async_units();
  }
  __syncthreads();

  if (group == kConsumers) {
    if (!is_elected()) return;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int slot = step % kWgmma8Stages, k = step * kWgmmaDepth;
      Stage& stage = shared->stages[slot];
      Barrier& full = shared->full[slot];
      shared->empty[slot].wait(step / kWgmma8Stages - 1);
      full.arrive_and_expect(sizeof stage);
      start_box_load(stage.a, a, k, row, problem.a.batch_stride != 0 ? batch : 0, full, 0);
      start_box_load(stage.b, b, k, column, problem.b.batch_stride != 0 ? batch : 0, full, 0);
    }
    return;
  }
  Sums<kTile> totals{};
  with_float8_types(problem, float8, [&](auto a_is_e5m2, auto b_is_e5m2) {
    if (float8.sums_quickly)
      consume<a_is_e5m2.value, b_is_e5m2.value, true>(*shared, group, steps, totals);
    else
      consume<a_is_e5m2.value, b_is_e5m2.value, false>(*shared, group, steps, totals);
  });

  sync_threads_at<kConsumers * kWarpgroup>(1);  // The strips overwrite the ring.
  const int thread = threadIdx.x % kWarpgroup, lane = thread % 32;
  auto& strip = shared->strips[group];
#pragma unroll
  for (int i = 0; i < kTile / 2; ++i)
    strip.columns[i / 4 * 8 + lane % 4 * 2 + i % 2][thread / 32 * 16 + i / 2 % 2 * 8 + lane / 4] =
        totals.values[i];
  sync_threads_at<kConsumers * kWarpgroup>(1);
  strip.finish<kWarpgroup, true>(problem, float8, batch, thread, row + group * kWgmmaRows, column);
}
