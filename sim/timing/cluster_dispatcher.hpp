#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"
#include "sim/timing/dispatch_port.hpp"

namespace hgemmsim::timing {

/// Whether a ClusterDispatcher places the launch's blocks. It also places clusters of one block,
/// which therefore go to the GPCs in turn, unlike the blocks of a plain launch.
inline bool is_dispatched_in_clusters(const GpuConfig& gpu, const Launch& launch) {
  return launch.cluster.count() != 1 || (launch.has_cluster_size && gpu.isa.has(Feature::clusters));
}

/// Hands out a grid's clusters in order. A cluster starts when as many SMs of one GPC as it has
/// blocks each have a free slot, and goes to the emptiest such GPC.
class ClusterDispatcher {
 public:
  using Assign =
      std::function<void(std::span<const int> sms, std::uint64_t cluster, Cycle arrival)>;

  /// Throws InputError if no cluster fits this GPU.
  ClusterDispatcher(const GpuConfig& gpu, const Launch& launch, int blocks_per_sm, Cycle start);

  // These three functions behave as those of BlockDispatcher.
  void note_end(int sm, Cycle time);
  void dispatch(Cycle horizon, const Assign& assign);
  Cycle next_event() const {
    return next_ == clusters_ || ends_.empty() ? kNever : ends_.top().first;
  }

 private:
  using End = std::pair<Cycle, int>;  ///< When a slot becomes free, and on which SM.

  /// The emptiest SMs of the best GPC; none if there is no room.
  std::span<const int> choose_sms();

  LaunchConfig config_;
  std::size_t size_;
  std::uint64_t clusters_, next_ = 0;
  DispatchPort port_;
  std::vector<std::vector<int>> gpcs_;
  std::vector<int> free_slots_;  ///< Indexed by SM.
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
};

}  // namespace hgemmsim::timing
