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

// Returns when every mbarrier that this block will touch has been initialised.
__device__ void wait_for_mbarriers() {
  const Cluster cluster;
  sync_threads_at<kThreads>(0);
  if (cluster.down * cluster.across > 1) meet_cluster();
}

// A producer warp copies one operand, A or B. With a narrow tile, its instructions limit the rate
// of copies, so all that can be is worked out here, while the consumers initialise the mbarriers.
class Producer {
 public:
  // The blocks of the cluster that need the same tile of the operand each fetch a slice of it.
  __device__ Producer(bool is_b, const Problem& problem) : is_b_(is_b) {
    const Cluster cluster;
    is_k_major_ = (is_b ? problem.b.column_stride : problem.a.column_stride) == 1;
    is_batched_ = (is_b ? problem.b.batch_stride : problem.a.batch_stride) != 0;
    const unsigned sharers = is_b ? cluster.down : cluster.across;
    const unsigned lines = (is_b ? kTileN : kTileM) >> sharers / 2;
    first_line_ = (is_b ? cluster.row : cluster.column) * lines;
    // If the lines run along K, one box is the slice. Otherwise a box is at most one panel.
    boxes_ = is_k_major_ ? 1 : lines / kTileK;
    const unsigned rank_step = is_b ? 1 : cluster.down, pair = 1 | 1 << rank_step;
    blocks_ = (sharers == 1   ? 0
               : sharers == 2 ? pair
                              : pair | pair << 2 * rank_step)
              << cluster.rank_of(is_b ? 0 : cluster.row, is_b ? cluster.column : 0, cluster.split);
  }

  __device__ void load_tile(Shared& shared, const CUtensorMap& map, const Tile& tile, int k,
                            int steps) {
    const int origin = is_b_ ? tile.column : tile.row, x_step = is_k_major_ ? kTileK : 0;
    int x = is_k_major_ ? k : origin + first_line_ / kTileK * 64;
    int y = is_k_major_ ? origin + first_line_ : k + first_line_ % kTileK;
    const int z = is_batched_ ? tile.batch : 0;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring_.advance(), x += x_step, y += kTileK - x_step) {
      Line* slice = shared.stages[ring_.slot].lines + (is_b_ ? kTileM : 0) + first_line_;
      Barrier& full = shared.full[ring_.slot];
      shared.empty[ring_.slot].wait(ring_.phase - 1);
      // The count includes the slices that other blocks send.
      full.arrive_and_expect((is_b_ ? kTileN : kTileM) * sizeof(Line));
      start_box_load(slice, map, x, y, z, full, blocks_);
#pragma unroll
      for (int i = 1; i < (kTileM > kTileN ? kTileM : kTileN) / kTileK; ++i)
        if (i < boxes_) start_box_load(slice + i * kTileK, map, x + i * 64, y, z, full, blocks_);
    }
  }

 private:
  bool is_b_, is_k_major_, is_batched_;
  unsigned first_line_;
  int boxes_;
  unsigned short blocks_;
  RingPosition ring_;
};

__device__ void produce(Shared& shared, const CUtensorMap& map_a, const CUtensorMap& map_b,
                        const Problem& problem, const Schedule& schedule, int steps) {
  const Cluster cluster;
  const int warp = warp_index() % 4;
  const CUtensorMap& map = warp == 0 ? map_a : map_b;
  if (warp < 2 && is_elected()) prefetch_map(map);
  Producer producer(warp != 0, problem);
  TileOrder order(problem, schedule);
  wait_for_mbarriers();
  if (warp < 2 && is_elected()) {
#pragma unroll 1
    for (; !order.is_done(); order.advance()) {
      producer.load_tile(shared, map, order.tile(),
                         cluster.split * schedule.steps_per_split * kTileK, steps);
    }
  }
  __syncwarp();
  if (cluster.splits > 1) meet_cluster();  // The consumers exchange their sums at this barrier.
}

// mbarrier.init is a uniform instruction: lanes would take turns at it, but warps do not.
__device__ void initialise_mbarriers(Shared& shared) {
  const Cluster cluster;
  constexpr int kWarps = 4 * kConsumers;
  const int warp = warp_index();
  if (!is_elected()) return;
#pragma unroll
  for (int first = 0; first < kStages; first += kWarps) {
    if (first + warp >= kStages) break;
    shared.full[first + warp].init(2);
    shared.empty[first + warp].init(kConsumers * (cluster.down + cluster.across - 1));
  }
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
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
      const uint64_t a = descriptor_of(stage.lines + index_ * kWgmmaRows),
                     b = descriptor_of(stage.lines + kTileM);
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
  initialise_mbarriers(shared);
  __syncwarp();
  wait_for_mbarriers();
  if (threadIdx.x == 0 && schedule.stores_by_tma) prefetch_map(map_d);
  Consumer consumer(shared, index);
  TileSums sums;
  int panel = 0;
#pragma unroll 1
  for (TileOrder order(problem, schedule); !order.is_done(); order.advance()) {
    Tile tile = order.tile();
    tile.row += index * kWgmmaRows;
    // Reading these now hides their latency behind the main loop.
    const RowScaling scaling = schedule.stores_by_tma ? row_scaling(problem, tile) : RowScaling{};
    consumer.multiply(sums, problem, steps);
    if (!schedule.stores_by_tma)
      store_by_threads(sums, shared, index, problem, tile);
    else if (problem.output == Element::f16)
      store_by_tma<half>(sums, shared, index, map_d, scaling, tile, panel);
    else
      store_by_tma<nv_bfloat16>(sums, shared, index, map_d, scaling, tile, panel);
  }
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

  if (group < kConsumers) {
    if constexpr (kMovesRegisters)
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
    consume(*shared, group, d, problem, schedule, steps);
  } else {
    if constexpr (kMovesRegisters)
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    produce(*shared, a, b, problem, schedule, steps);
  }
  // A block must not leave while another may still use its mbarriers or read its sums.
  if (cluster.has_peers()) meet_cluster();
}
