#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace hgemmsim {

/// The split arrive/wait barrier of a thread block cluster (barrier.cluster in PTX). Phase n is
/// complete once every warp of the cluster has arrived n times or has exited.
class ClusterBarrier {
 public:
  explicit ClusterBarrier(int warps) : arrivals_(warps) {}

  /// Both return whether they completed a phase.
  bool arrive(int warp) {
    ++arrivals_[warp];
    return update_completed_phase();
  }
  bool exit(int warp) {
    arrivals_[warp] = std::numeric_limits<std::int64_t>::max();
    return update_completed_phase();
  }

  /// The phase of the warp's latest arrival, counting from 1. Its next wait is for this phase.
  std::int64_t phase_of(int warp) const { return arrivals_[warp]; }
  /// The number of warps that have yet to arrive in `phase`.
  int missing_warps(std::int64_t phase) const {
    return static_cast<int>(
        std::ranges::count_if(arrivals_, [&](std::int64_t count) { return count < phase; }));
  }

 private:
  bool update_completed_phase() {
    const std::int64_t phase = std::ranges::min(arrivals_);
    return std::exchange(completed_phase_, phase) < phase;
  }

  std::vector<std::int64_t> arrivals_;
  std::int64_t completed_phase_ = 0;
};

}  // namespace hgemmsim
