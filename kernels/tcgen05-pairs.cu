// Rung 15, for the B200. C = A * B by pairs of blocks that stay for many tiles.
//
// Two SMs share each product of 256 x 256. Each holds its own rows of A and of the sums, but only
// half of B, so it copies a third less than a lone block. The first block issues the products for
// both. Tensor memory holds two tiles of sums: four warps write one to C while the next is
// computed.
//
// Look for: tensor cores that stay busy from one tile to the next, and fewer bytes from L2.
#include "blackwell.cuh"

constexpr int kBlocks = 2, kBlockM = 128, kTileN = 256, kTileK = Panel::kSide, kStages = 6;
constexpr int kWriters = 4, kProducer = kWriters, kMultiplier = kWriters + 1;  // Warps.

struct Stage {
  Panel a[2], b[2];
};

struct Shared {
  Stage stages[kStages];
  Panel results[2][2];  // Two buffers of 128 rows by 64 columns of C.
  // `full` and `sums_free` count for the pair, in its first block.
  Barrier full[kStages], empty[kStages], sums_ready[2], sums_free[2];
  TensorMemory<kBlocks> sums;
};

// The tiles that a pair works through, and this block's corner of each.
struct Tiles {
  int rank, across, count, steps;

  __device__ int first() const { return blockIdx.x / kBlocks; }
  __device__ int stride() const { return gridDim.x / kBlocks; }
  __device__ int row(int tile) const { return (tile / across * kBlocks + rank) * kBlockM; }
  __device__ int column(int tile) const { return tile % across * kTileN; }
};

// As Panel::start_load, but the bytes count at the barrier of the pair's first block.
__device__ void start_load(Panel& panel, const CUtensorMap& matrix, int row, int column,
                           Barrier& landed) {
  asm volatile(
      "{.reg .b32 first; mapa.shared::cluster.u32 first, %4, 0;"
      " cp.async.bulk.tensor.2d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [first];}" ::"r"(shared_address(&panel)),
      "l"(&matrix), "r"(column), "r"(row), "r"(shared_address(&landed))
      : "memory");
}

__device__ void produce(Shared& shared, const Tiles& tiles, const CUtensorMap& a,
                        const CUtensorMap& b) {
  int slot = 0, lap = 0;
  for (int tile = tiles.first(); tile < tiles.count; tile += tiles.stride()) {
    const int row = tiles.row(tile), column = tiles.column(tile) + tiles.rank * kTileN / kBlocks;
#pragma unroll 1
    for (int k = 0; k < tiles.steps * kTileK; k += kTileK) {
      Stage& stage = shared.stages[slot];
      shared.empty[slot].wait(lap - 1);
      if (tiles.rank == 0) shared.full[slot].arrive_and_expect(kBlocks * sizeof stage);
      for (int i = 0; i < 2; ++i) {
        start_load(stage.a[i], a, row + i * Panel::kSide, k, shared.full[slot]);
        start_load(stage.b[i], b, k, column + i * Panel::kSide, shared.full[slot]);
      }
      if (++slot == kStages) slot = 0, ++lap;
    }
  }
}

__device__ void multiply(Shared& shared, const Tiles& tiles, unsigned sums) {
  int slot = 0, lap = 0, turn = 0;
  for (int tile = tiles.first(); tile < tiles.count; tile += tiles.stride(), ++turn) {
    shared.sums_free[turn % 2].wait(turn / 2 - 1);
#pragma unroll 1
    for (int step = 0; step < tiles.steps; ++step) {
      const Stage& stage = shared.stages[slot];
      shared.full[slot].wait(lap);
      fence_after_sync();
      start_product<kBlocks, kTileN>(sums + turn % 2 * kTileN, stage.a, stage.b, step == 0);
      arrive_after_products<kBlocks>(shared.empty[slot]);
      if (++slot == kStages) slot = 0, ++lap;
    }
    arrive_after_products<kBlocks>(shared.sums_ready[turn % 2]);
  }
}

__device__ void sync_writers() { asm volatile("bar.sync 1, %0;" ::"n"(32 * kWriters) : "memory"); }

// Sends 64 columns of the sums to C, through one of the two buffers.
__device__ void write_panels(Panel (&panels)[2], unsigned sums, const CUtensorMap& c, int row,
                             int column) {
  // The copies that last read this buffer are all but the newest two.
  if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group.read 2;" ::: "memory");
  sync_writers();
  const int own = threadIdx.x % Panel::kSide;
#pragma unroll
  for (int chunk = 0; chunk < 8; chunk += 2) {
    uint4 halves[2];
    load_halves(sums, 8 * chunk, halves);
    for (int i = 0; i < 2; ++i)
      panels[threadIdx.x / Panel::kSide].chunks[own][(chunk + i) ^ own % 8] = halves[i];
  }
  fence_for_async_units();
  sync_writers();
  for (int i = 0; i < 2 && threadIdx.x == 0; ++i)
    panels[i].start_store(c, row + i * Panel::kSide, column);
}

__device__ void write(Shared& shared, const Tiles& tiles, unsigned sums, const CUtensorMap& c) {
  int turn = 0;
  for (int tile = tiles.first(); tile < tiles.count; tile += tiles.stride(), ++turn) {
    shared.sums_ready[turn % 2].wait(turn / 2);
    fence_after_sync();
#pragma unroll 1
    for (int across = 0; across < kTileN; across += Panel::kSide) {
      write_panels(shared.results[across / Panel::kSide % 2], sums + turn % 2 * kTileN + across, c,
                   tiles.row(tile), tiles.column(tile) + across);
    }
    fence_before_sync();
    if (is_elected()) shared.sums_free[turn % 2].arrive_in_block(0);
  }
  if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

extern "C" __global__ void __cluster_dims__(kBlocks) __launch_bounds__(32 * (kWriters + 2))
    tcgen05_pairs(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                  const __grid_constant__ CUtensorMap c, int m, int n, int k) {
  extern __shared__ Shared shared[];
  const int warp = warp_index(), across = (n + kTileN - 1) / kTileN;
  const Tiles tiles{static_cast<int>(blockIdx.x % kBlocks), across,
                    (m + kBlocks * kBlockM - 1) / (kBlocks * kBlockM) * across,
                    (k + kTileK - 1) / kTileK};

  if (warp == kProducer && is_elected()) {
    for (Barrier& full : shared->full) full.init(1);
    for (Barrier& empty : shared->empty) empty.init(1);
    for (Barrier& ready : shared->sums_ready) ready.init(1);
    for (Barrier& free : shared->sums_free) free.init(kBlocks * kWriters);
    fence_for_async_units();
  }
  if (warp == kMultiplier) shared->sums.allocate(2 * kTileN);
  __syncwarp();
  sync_cluster();
  const unsigned sums = shared->sums.address;

  if (warp < kWriters) {
    write(*shared, tiles, sums, c);
  } else if (warp == kProducer) {
    if (is_elected()) produce(*shared, tiles, a, b);
  } else if (tiles.rank == 0 && is_elected()) {
    multiply(*shared, tiles, sums);
  }
  // Neither block may leave while the other can still use its memories.
  __syncwarp();
  sync_cluster();
  if (warp == kMultiplier) shared->sums.free(2 * kTileN);
}
