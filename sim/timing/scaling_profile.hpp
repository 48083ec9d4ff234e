#pragma once

#include <span>

#include "sim/base/platform/thread_team.hpp"

namespace hgemmsim {

/// How well a launch's simulation would use many host cores, from the host times of a sample of
/// its windows. It leaves out the cost of synchronising the cores and of sharing their caches.
class ScalingProfile {
 public:
  static constexpr int kCores = 16;

  /// Adds a window that took `seconds`, including its parallel loops.
  void add_window(double seconds, std::span<const ThreadTeam::LoopTimes> loops);

  bool empty() const { return parallel_ == 0; }
  /// The share of one core's time that lies outside the parallel loops.
  double serial_share() const { return serial_ / (serial_ + parallel_); }
  /// The time of the busiest of kCores cores in the parallel loops, over their mean time.
  double imbalance() const { return busiest_ * kCores / parallel_; }
  double projected_speedup() const { return (serial_ + parallel_) / (serial_ + busiest_); }

 private:
  double serial_ = 0, parallel_ = 0, busiest_ = 0;  ///< In seconds.
};

}  // namespace hgemmsim
