#pragma once

#include "sim/report/power_limit.hpp"

namespace hgemmsim::cuda {

/// The GPU's power management over a program's run. At the end of each `power.interval`, it sets
/// the highest SM clock at which that interval's work would have kept within the limits. Times are
/// in microseconds.
class ClockGovernor {
 public:
  explicit ClockGovernor(const GpuConfig& gpu)
      : gpu_(gpu),
        interval_(gpu.power.interval_ns / 1000),
        interval_ends_(interval_),
        max_mhz_(gpu.clocks.sm_mhz) {}

  double max_mhz() const { return max_mhz_; }
  double interval_ends() const { return interval_ends_; }

  /// Work with this demand had the whole GPU for `duration` of the current interval.
  void add(const PowerDemand& demand, double duration);
  /// Ends the intervals before `time`. Work must not have run across the end of one.
  void advance(double time);

 private:
  const GpuConfig& gpu_;
  double interval_, interval_ends_, max_mhz_;
  PowerDemand sums_;  ///< Each figure times its duration.
  double busy_ = 0;
};

}  // namespace hgemmsim::cuda
