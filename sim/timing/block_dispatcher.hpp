#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>

#include "sim/base/narrow.hpp"
#include "sim/base/numbers.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::timing {

/// Hands out a grid's blocks in order, each to the place that has been free the longest. The first
/// wave is spread evenly over the SMs, one block at a time, with consecutive blocks in one GPC.
class BlockDispatcher {
 public:
  BlockDispatcher(const GpuConfig& gpu, std::uint64_t blocks, int blocks_per_sm, Cycle start)
      : config_(gpu.launch), blocks_(blocks) {
    const int first_wave =
        narrow<int>(std::min<std::uint64_t>(blocks, std::int64_t{blocks_per_sm} * gpu.sm.count));
    const std::vector<int> gpcs = gpc_of_each_sm(gpu.sm);
    for (int place = 0; place < first_wave; ++place) {
      const int sm = place % gpu.sm.count;
      const int turn = sm < gpu.sm.spare_count ? 0 : gpu.sm.gpcs - gpcs[sm];
      places_.emplace(start, place / gpu.sm.count * (gpu.sm.gpcs + 1) + turn, sm);
    }
  }

  void note_end(int sm, Cycle time) {
    if (next_ < blocks_) places_.emplace(time + config_.block_latency, 0, sm);
  }

  /// Calls `assign(sm, block, arrival)` for each place that is free before `horizon`. No place that
  /// is yet to be noted may be free before it.
  template <class Assign>
  void dispatch(Cycle horizon, Assign assign) {
    for (; next_event() < horizon; places_.pop()) {
      const auto [free, round, sm] = places_.top();
      const double leaves = std::max(static_cast<double>(free), port_free_);
      port_free_ = leaves + config_.block_interval;
      assign(sm, next_++, static_cast<Cycle>(leaves));
    }
  }

  Cycle next_event() const {
    return next_ == blocks_ || places_.empty() ? kNever : std::get<0>(places_.top());
  }

 private:
  using Place = std::tuple<Cycle, int, int>;  ///< Free from, rank among equals, SM.

  LaunchConfig config_;
  std::uint64_t blocks_, next_ = 0;
  double port_free_ = 0;
  std::priority_queue<Place, std::vector<Place>, std::greater<>> places_;
};

}  // namespace hgemmsim::timing
