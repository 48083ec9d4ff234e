#pragma once

#include <memory>
#include <string>

#include "sim/isa/source_place.hpp"
#include "sim/sync/block_barriers.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

struct Cluster;

/// A slot for one thread block (CTA) on an SM.
struct Block {
  std::unique_ptr<BlockTrace> trace;  ///< Null while the slot is free.
  std::uint64_t index = 0;
  std::uint16_t number = 0;  ///< Counts the blocks that the SM has started, modulo 2^16.
  int resident_warps = 0;
  Cycle end = 0;
  BlockBarriers<Warp*> barriers;
  /// When the latest arrival at each barrier has passed the wgmma instructions of its warp.
  std::array<Cycle, kBlockBarriers> barrier_reached{};
  int arrivals_in_flight =
      0;  ///< Barrier instructions that have issued but not reached the barrier.
  /// Null if the launch has no clusters and no asynchronous operations.
  std::shared_ptr<Cluster> cluster;
  int rank = 0;

  /// Whether every warp that has not exited waits at a barrier that nothing can complete.
  bool deadlocked() const { return barriers.all_warps_wait() && arrivals_in_flight == 0; }
  /// One line for each warp that waits at a barrier.
  std::string describe_barrier_waits(const Program& program) const;
};

struct EndedBlock {
  Cycle time = 0;
  std::uint16_t number = 0;  ///< See Block::number.
};

}  // namespace hgemmsim::timing
