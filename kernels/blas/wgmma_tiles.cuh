// The wgmma kernel's shared memory, and the order in which its blocks take tiles.
//
// A cluster has the shape (blocks along M, blocks along N, splits of K). The grid repeats it along
// x, so blockIdx.y and blockIdx.z are positions within the cluster.
#pragma once

#include "elements.cuh"
#include "wgmma_instructions.cuh"

constexpr int kTileM = TILE_M, kTileN = TILE_N, kTileK = kWgmmaDepth;
constexpr int kConsumers = kTileM / kWgmmaRows, kStages = wgmma_stages(kTileM, kTileN);

// A line of an operand runs along whichever dimension is contiguous in global memory.
struct alignas(1024) Stage {
  Line a[kTileM], b[kTileN];
};

// Some columns of a warpgroup's sums. The padding spreads neighbouring columns over the banks.
struct Strip {
  static constexpr int kColumns = kTileN < 32 ? kTileN : 32;
  alignas(16) float columns[kColumns][kWgmmaRows + 4];
};
constexpr int kStrips = kTileN / Strip::kColumns;

struct Shared {
  union {
    Stage stages[kStages];
    Strip partial_sums[kConsumers][kStrips];  // After the main loop, if K is split.
  };
  union {
    Line panels[2][64];  // One is filled while the TMA reads the other.
    Strip strip;
  } outgoing[kConsumers];
  Barrier full[kStages], empty[kStages];
};
static_assert(sizeof(Shared) == wgmma_shared_bytes(kTileM, kTileN));

// A position in the ring of stages, which runs on from one tile to the next.
struct RingPosition {
  int slot = 0, phase = 0;

  __device__ void advance() {
    const bool wraps = slot == kStages - 1;
    phase ^= wraps;
    slot = wraps ? 0 : slot + 1;
  }
};

struct Cluster {
  unsigned down = __clusterDim().x, across = gridDim.y, splits = gridDim.z;
  unsigned row = __clusterRelativeBlockIdx().x, column = blockIdx.y, split = blockIdx.z;

  __device__ unsigned rank_of(unsigned r, unsigned c, unsigned s) const {
    return r + down * (c + across * s);
  }
  __device__ bool has_peers() const { return down * across * splits > 1; }
};

struct Tile {
  int batch, row, column;
};

// Calls visit(tile) for each of this block's tiles. The clusters go down the columns of a band
// before they go across, so that those at work at one time share much of A and of B in L2.
template <class Visit>
__device__ void for_each_tile(const Problem& problem, const Schedule& schedule, Visit visit) {
  constexpr unsigned kBand = 8;
  const Cluster cluster;
  const unsigned per_batch = schedule.down * schedule.across;
#pragma unroll 1
  for (unsigned index = __clusterIdx().x; index < per_batch * problem.batches;
       index += __clusterGridDimInClusters().x) {
    const unsigned batch = problem.batches == 1 ? 0 : index / per_batch;
    const unsigned in_batch = index - batch * per_batch;
    const unsigned top = in_batch / (kBand * schedule.across) * kBand;
    const unsigned height = min(kBand, schedule.down - top);
    const unsigned in_band = in_batch - top * schedule.across;
    visit(Tile{int(batch), int(((top + in_band % height) * cluster.down + cluster.row) * kTileM),
               int((in_band / height * cluster.across + cluster.column) * kTileN)});
  }
}
