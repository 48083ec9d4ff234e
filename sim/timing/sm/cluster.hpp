#pragma once

#include <array>
#include <vector>

#include "sim/sync/cluster_sync.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

class AsyncUnit;

/// The timing state of one cluster, or of one block if the launch has no clusters. One host thread
/// advances all the SMs that hold its blocks.
struct Cluster {
  /// Only the groups of wgmma that are this recent can be told apart by a wait.
  static constexpr int kRecentGroups = 16;

  struct Member {
    Warp* warp = nullptr;
    /// Whether the warp's wait can time out, and whether it polls.
    bool may_fail = false, polls = false;
    Cycle waits_since = 0, gives_up = kNever;
    Cycle wgmma_done = 0;
    bool is_in_group = false;  ///< Whether the warp has issued a wgmma since its last commit.
    /// The first wgmma of a group, while it waits for the warpgroup's other warps.
    const Instruction* first_wgmma = nullptr;
    bool has_exited = false;
    Cycle tcgen05_done = 0;  ///< When a tcgen05.commit would arrive, given the warp's work so far.
    std::array<Cycle, kRecentGroups> groups_done{};
    int bulk_groups = 0;  ///< Bulk copy groups that are committed but not yet read.
    const Instruction* bulk_wait = nullptr;
    /// The warp's mbarrier arrivals that follow its cp.async copies, and their number per
    /// instruction.
    std::vector<Signal> deferred;
    std::vector<int> deferred_counts;
  };

  Cluster(const Program& program, const Launch& launch)
      : sync(program, launch), members(sync.members()) {}

  ClusterSync sync;
  std::vector<Member> members;
  /// The unit of each block's SM, indexed by rank.
  std::array<AsyncUnit*, kMaxClusterBlocks> units{};
  /// The blocks' allocations of tensor memory, oldest first.
  struct Allocation {
    int rank = 0, columns = 0;
  };
  std::vector<Allocation> allocations;
  Cycle last_arrival = 0, barrier_opens = 0;
};

}  // namespace hgemmsim::timing
