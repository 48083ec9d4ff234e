#pragma once

#include <array>
#include <vector>

#include "sim/sync/cluster_sync.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

class AsyncUnit;

/// What timing keeps of one cluster, or of one block if the launch has no clusters. The SMs that
/// hold its blocks are advanced by one thread.
struct Cluster {
  /// Only the groups of wgmma that are this recent can be told apart by a wait.
  static constexpr int kRecentGroups = 16;

  struct Member {
    Warp* warp = nullptr;
    bool may_fail = false, polls = false;  ///< Of its wait.
    Cycle waits_since = 0, gives_up = kNever;
    Cycle wgmma_done = 0;
    std::array<Cycle, kRecentGroups> groups_done{};
    int bulk_groups = 0;  ///< Committed and not yet read.
    const Instruction* bulk_wait = nullptr;
    /// Arrivals that follow its cp.async copies, and how many of them each instruction has.
    std::vector<Signal> deferred;
    std::vector<int> deferred_counts;
  };

  Cluster(const Program& program, const Launch& launch)
      : sync(program, launch), members(sync.members()) {}

  ClusterSync sync;
  std::vector<Member> members;
  std::array<AsyncUnit*, kMaxClusterBlocks> units{};  ///< By rank.
  Cycle last_arrival = 0, barrier_opens = 0;
};

}  // namespace hgemmsim::timing
