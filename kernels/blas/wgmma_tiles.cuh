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
  Line lines[kTileM + kTileN];  // A, and then B.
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

// A division takes some 150 cycles, and these come before the block's first load.
__device__ inline unsigned quotient(unsigned dividend, unsigned divisor) {
  return (divisor & divisor - 1) == 0 ? dividend >> __popc(divisor - 1) : dividend / divisor;
}

struct Tile {
  int batch, row, column;
};

// This block's tiles. The clusters go down the columns of a band before they go across, so that
// those at work at one time share much of A and of B in L2.
class TileOrder {
 public:
  __device__ TileOrder(const Problem& problem, const Schedule& schedule)
      : down_(schedule.down), across_(schedule.across), batches_(problem.batches) {
    locate();
  }

  __device__ const Tile& tile() const { return tile_; }
  __device__ bool is_done() const { return index_ >= down_ * across_ * batches_; }
  __device__ void advance() {
    index_ += __clusterGridDimInClusters().x;
    if (!is_done()) locate();
  }

 private:
  __device__ void locate() {
    constexpr unsigned kBand = 8;
    const Cluster cluster;
    const unsigned batch = batches_ == 1 ? 0 : index_ / (down_ * across_);
    const unsigned in_batch = index_ - batch * down_ * across_;
    const unsigned top = quotient(in_batch, kBand * across_) * kBand,
                   height = min(kBand, down_ - top);
    const unsigned in_band = in_batch - top * across_;
    const unsigned column = quotient(in_band, height);
    tile_ = {int(batch),
             int(((top + in_band - column * height) * cluster.down + cluster.row) * kTileM),
             int((column * cluster.across + cluster.column) * kTileN)};
  }

  unsigned down_, across_, batches_, index_ = __clusterIdx().x;
  Tile tile_;
};
