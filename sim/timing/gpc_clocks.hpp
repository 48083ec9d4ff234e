#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// The clocks of the GPCs during one launch. A GPC steps down while it uses tensor cores, dips on
/// each step down or up, and sinks further the harder the whole chip works.
///
/// The simulation counts cycles of the mean clock of the SMs that hold blocks.
class GpcClocks {
 public:
  GpcClocks(const GpuConfig& gpu, Cycle start);

  /// What the SMs of one GPC did in a stretch of time.
  struct Work {
    int occupied_sms = 0;
    std::uint64_t tensor_multiply_adds = 0;
    bool tensor_busy = false;
  };
  /// Accounts for the time until `end`, in which nothing happened before `start`.
  void advance(Cycle start, Cycle end, std::span<const Work> by_gpc);
  /// Accounts for the rest of the launch.
  void finish(Cycle end);

  /// The simulation's clock in the latest stretch.
  double mhz() const { return mhz_; }
  /// The least that it can be.
  double lowest_mhz() const;

  double microseconds() const { return microseconds_; }
  /// The cycles of the GPC that counted most, which are what a profiler reports.
  Cycle most_cycles() const;

 private:
  struct Gpc {
    bool stepped_down = false;
    Cycle last_tensor_work = 0, dip_ends = 0;
    int occupied_sms = 0;
    double mhz = 0;    ///< In the latest stretch.
    double ahead = 0;  ///< Its cycles less the simulation's.
  };

  void idle_until(Cycle end);
  void pass(Cycle end, double load);
  double clock_until(Cycle end, Gpc& gpc) const;

  ClockConfig config_;
  double peak_multiply_adds_;
  Cycle start_, now_;
  double mhz_, microseconds_ = 0, load_ = 0;
  std::vector<Gpc> gpcs_;
};

}  // namespace hgemmsim::timing
