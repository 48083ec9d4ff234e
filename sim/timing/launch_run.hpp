#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/timing/block_dispatcher.hpp"
#include "sim/timing/cluster_dispatcher.hpp"
#include "sim/timing/device.hpp"
#include "sim/timing/gpc_clocks.hpp"
#include "sim/timing/memory/memory_system.hpp"
#include "sim/timing/sm/sm.hpp"
#include "sim/timing/sm_sampler.hpp"

namespace hgemmsim::timing {

/// Runs one launch as a conservative parallel discrete-event simulation. The lookahead is the
/// shortest time in which one SM can affect another: a round trip to L2, or the start of a block.
/// The SMs run independently for a window of that length, and then synchronise in a fixed order.
class LaunchRun {
 public:
  /// With a `sampler`, only its leaders are simulated.
  LaunchRun(const Kernel& kernel, int threads, SmSampler* sampler, MemorySystem& memory,
            std::vector<FetchCache>& instruction_caches, Cycle start);

  /// Returns when the last block has ended and the last store has landed, or when the sampler
  /// stopped.
  Cycle run(const std::function<void(const Progress&)>& on_progress, ScalingProfile* scaling);

  const GpcClocks& clocks() const { return clocks_; }
  const std::deque<Sm>& sms() const { return sms_; }
  std::span<const Workspace> workspaces() const { return workspaces_; }

 private:
  void create_sms(int count);
  /// Skips idle time, dispatches blocks, and finds the SMs with work. False when all is done.
  bool open_window();
  void dispatch(Cycle horizon);
  void assign(int sm, std::uint64_t block, Cycle arrival, std::shared_ptr<Cluster> cluster,
              int rank);
  /// Serves the SMs' requests, and makes their writes and atomics take effect.
  void close_window(ThreadTeam& team);
  void note_end(int sm, const EndedBlock& block);
  void advance_clocks();
  void share_fetched_code();
  Progress progress() const;
  void require_progress(const Progress& now);

  const Kernel& kernel_;
  SmSampler* sampler_;
  MemorySystem& memory_;
  std::vector<FetchCache>& instruction_caches_;
  std::uint64_t blocks_, ended_ = 0;
  GpcClocks clocks_;
  std::vector<int> gpc_of_sm_;
  std::vector<GpcClocks::Work> work_;
  Cycle window_;
  BlockDispatcher dispatcher_;
  /// Replaces `dispatcher_` if the launch has clusters.
  std::optional<ClusterDispatcher> clusters_;
  bool is_asynchronous_;
  Cycle start_;  ///< The first cycle of the current window.
  Progress at_last_end_;
  std::deque<Sm> sms_;
  std::vector<Sm*> sm_by_index_;  ///< Null for a follower.
  std::vector<Sm::Status> statuses_;
  std::vector<Workspace> workspaces_;
  std::vector<std::vector<int>> sm_groups_;  ///< The SMs that one thread advances together.
  std::vector<const std::vector<int>*> busy_;
  std::vector<std::span<MemoryRequest>> requests_;
  std::vector<Sm::OrderedEvent> ordered_;
};

}  // namespace hgemmsim::timing
