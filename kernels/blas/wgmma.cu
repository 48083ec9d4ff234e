// Rung 13, and the kernel behind hgemmsim's cuBLAS on Hopper. It is `persistent`, made general:
//
// - TILE_M and TILE_N choose the tile, from 64 x 16 for a skinny product to 128 x 256.
// - The launch chooses the cluster. Blocks side by side share A, and blocks one above the other
//   share B: each fetches a slice and multicasts it.
// - A cluster's third dimension splits K, for products with too few tiles to fill the GPU.
// - A and B are f16 or bf16, and either of their dimensions may be the contiguous one.
//
// Like cuBLAS, it takes D to be column-major. For a row-major C = A * B, its first operand is
// therefore B, and the few rows of a skinny product become the narrow side of the tile.
//
// Look for: how the best tile and cluster change with the shape, as in lesson 12.
#include "wgmma_results.cuh"

#ifndef KERNEL
#define KERNEL library
#endif

constexpr int kThreads = wgmma_threads(kTileM, kTileN);
constexpr bool kMovesRegisters = kThreads == (kConsumers + 1) * kWarpgroup;
constexpr int kProducerRegisters = 40, kConsumerRegisters = 232;  // From 168 each at the launch.

// This block's slice of the kLines lines of one operand. `sharers` blocks need the operand, and
// this is number `index` of them. Their ranks are first_rank + i * rank_step.
template <int kLines>
class OperandSlice {
 public:
  __device__ OperandSlice(const Matrix& matrix, unsigned sharers, unsigned index,
                          unsigned first_rank, unsigned rank_step)
      : is_k_major_(matrix.column_stride == 1),
        is_batched_(matrix.batch_stride != 0),
        count_(kLines >> __ffs(sharers) - 1),
        first_(index * count_) {
#pragma unroll 1
    for (unsigned i = 0; i < sharers && sharers > 1; ++i)
      blocks_ |= 1 << first_rank + i * rank_step;
  }

  // `origin` is the tile's first row or column. If the lines run along K, one box is the slice.
  // Otherwise a box has at most the kTileK lines of one panel.
  __device__ void start_load(Line* lines, const CUtensorMap& map, int batch, int origin, int k,
                             Barrier& landed) const {
    const int z = is_batched_ ? batch : 0;
    if (is_k_major_)
      return start_box_load(lines + first_, map, k, origin + first_, z, landed, blocks_);
#pragma unroll 1
    for (unsigned line = first_; line < first_ + count_; line += kTileK) {
      start_box_load(lines + line, map, origin + line / kTileK * 64, k + line % kTileK, z, landed,
                     blocks_);
    }
  }

 private:
  bool is_k_major_, is_batched_;
  unsigned count_, first_;
  unsigned short blocks_ = 0;
};

__device__ void produce(Shared& shared, const CUtensorMap& map_a, const CUtensorMap& map_b,
                        const Problem& problem, const Schedule& schedule, int steps) {
  const Cluster cluster;
  const OperandSlice<kTileM> a(problem.a, cluster.across, cluster.column,
                               cluster.rank_of(cluster.row, 0, cluster.split), cluster.down);
  const OperandSlice<kTileN> b(problem.b, cluster.down, cluster.row,
                               cluster.rank_of(0, cluster.column, cluster.split), 1);
  RingPosition ring;
  for_each_tile(problem, schedule, [&](const Tile& tile) {
    int k = cluster.split * schedule.steps_per_split * kTileK;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, k += kTileK, ring.advance()) {
      Stage& stage = shared.stages[ring.slot];
      Barrier& full = shared.full[ring.slot];
      shared.empty[ring.slot].wait(ring.phase - 1);
      full.arrive_and_expect(sizeof stage);  // Other blocks send some of these bytes.
      a.start_load(stage.a, map_a, tile.batch, tile.row, k, full);
      b.start_load(stage.b, map_b, tile.batch, tile.column, k, full);
    }
  });
}

class Consumer {
 public:
  // A stage is written by the blocks in this one's row and column of the cluster, so all of them
  // must hear that it is free. One thread tells each.
  __device__ Consumer(Shared& shared, int index) : shared_(shared), index_(index) {
    const Cluster cluster;
    const unsigned thread = threadIdx.x % kWarpgroup, beside = thread - cluster.down;
    tells_a_block_ = thread < cluster.down + cluster.across - 1;
    told_rank_ =
        thread < cluster.down
            ? cluster.rank_of(thread, cluster.column, cluster.split)
            : cluster.rank_of(cluster.row, beside + (beside >= cluster.column), cluster.split);
  }

  // The type and the layouts are part of the instruction, so each combination has its own loop.
  __device__ void multiply(TileSums& sums, const Problem& problem, int steps) {
    if (problem.input == Element::bf16)
      multiply_as<true>(sums, problem, steps);
    else
      multiply_as<false>(sums, problem, steps);
  }

 private:
  template <bool kIsBf16>
  __device__ void multiply_as(TileSums& sums, const Problem& problem, int steps) {
    const bool a_is_k_major = problem.a.column_stride == 1;
    if constexpr (kTileN >= 64) {  // A narrower tile would not fill a line that runs along N.
      if (problem.b.column_stride != 1) {
        return a_is_k_major ? main_loop<kIsBf16, true, false>(sums, steps)
                            : main_loop<kIsBf16, false, false>(sums, steps);
      }
    }
    return a_is_k_major ? main_loop<kIsBf16, true, true>(sums, steps)
                        : main_loop<kIsBf16, false, true>(sums, steps);
  }

  template <bool kIsBf16, bool kAIsKMajor, bool kBIsKMajor>
  __device__ void main_loop(TileSums& sums, int steps) {
    // The next 16 values of K are 32 bytes further along a line, or else 16 lines further on.
    constexpr int kAlongLine = 32 / 16, kAcrossLines = 16 * sizeof(Line) / 16;
    int previous_slot = 0;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring_.advance()) {
      const Stage& stage = shared_.stages[ring_.slot];
      const uint64_t a = descriptor_of(stage.a + index_ * kWgmmaRows), b = descriptor_of(stage.b);
      shared_.full[ring_.slot].wait(ring_.phase);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int i = 0; i < kTileK / 16; ++i) {
        start_wgmma<kIsBf16, kAIsKMajor, kBIsKMajor>(
            sums.values, a + i * (kAIsKMajor ? kAlongLine : kAcrossLines),
            b + i * (kBIsKMajor ? kAlongLine : kAcrossLines), i > 0 || step > 0);
      }
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      sums.wait<1>();
      if (step > 0) release(previous_slot);
      previous_slot = ring_.slot;
    }
    sums.wait<0>();
    release(previous_slot);
  }

  __device__ void release(int slot) {
    if (tells_a_block_) shared_.empty[slot].arrive_in_block(told_rank_);
  }

  Shared& shared_;
  int index_;
  bool tells_a_block_;
  unsigned told_rank_;
  RingPosition ring_;
};

__device__ void consume(Shared& shared, int index, const CUtensorMap& map_d, const Problem& problem,
                        const Schedule& schedule, int steps) {
  Consumer consumer(shared, index);
  TileSums sums;
  int panel = 0;
  for_each_tile(problem, schedule, [&](Tile tile) {
    consumer.multiply(sums, problem, steps);
    tile.row += index * kWgmmaRows;
    if (!schedule.stores_by_tma)
      store_by_threads(sums, shared, index, problem, tile);
    else if (problem.output == Element::f16)
      store_by_tma<half>(sums, shared, index, map_d, problem, tile, panel);
    else
      store_by_tma<nv_bfloat16>(sums, shared, index, map_d, problem, tile, panel);
  });
  if (threadIdx.x % kWarpgroup == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// If K is split, the grid has a cluster for every tile.
extern "C" __global__ void __launch_bounds__(kThreads, 1)
    KERNEL(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
           const __grid_constant__ CUtensorMap d, const __grid_constant__ Problem problem,
           const __grid_constant__ Schedule schedule) {
  extern __shared__ Shared shared[];
  const Cluster cluster;
  const int group = warpgroup_index();
  const int steps =
      min(schedule.steps_per_split,
          (problem.k + kTileK - 1) / kTileK - int(cluster.split) * schedule.steps_per_split);

  if (threadIdx.x == kConsumers * kWarpgroup) {
    prefetch_map(a);
    prefetch_map(b);
    if (schedule.stores_by_tma) prefetch_map(d);
  }
  if (threadIdx.x < kStages) {
    shared->full[threadIdx.x].init(1);
    shared->empty[threadIdx.x].init(kConsumers * (cluster.down + cluster.across - 1));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    fence_for_async_units();
  }
  __syncthreads();
  if (cluster.down * cluster.across > 1) meet_cluster();
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");

  if (group < kConsumers) {
    if constexpr (kMovesRegisters)
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
    consume(*shared, group, d, problem, schedule, steps);
  } else {
    if constexpr (kMovesRegisters)
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    if (__shfl_sync(~0u, threadIdx.x / 32 % 4, 0) == 0 && is_elected())
      produce(*shared, a, b, problem, schedule, steps);
    __syncwarp();
    if (cluster.splits > 1) meet_cluster();  // The consumers exchange their sums at this barrier.
  }
  // A block must not leave while another may still use its mbarriers or read its sums.
  if (cluster.has_peers()) meet_cluster();
}
