#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// The clock domains of the GPCs during one launch. A GPC's clock steps down while it uses tensor
/// cores, dips at each step down or up, and droops with the load of the whole chip.
///
/// The simulation counts cycles of the mean clock of the SMs that hold blocks.
class GpcClocks {
 public:
  GpcClocks(const GpuConfig& gpu, Cycle start);

  /// The activity of one GPC's SMs during one window.
  struct Work {
    int occupied_sms = 0;
    std::uint64_t tensor_multiply_adds = 0;
    bool tensor_busy = false;
  };
  /// Advances the clocks to `end`. The GPU was idle until `start`.
  void advance(Cycle start, Cycle end, std::span<const Work> by_gpc);
  /// Accounts for the rest of the launch.
  void finish(Cycle end);

  /// The mean SM clock during the latest window.
  double mhz() const { return mhz_; }
  /// The lowest value that mhz() can take.
  double lowest_mhz() const;

  double microseconds() const { return microseconds_; }
  /// The cycle count of the fastest GPC, which is what a profiler reports.
  Cycle most_cycles() const;

 private:
  struct Gpc {
    bool stepped_down = false;
    Cycle last_tensor_work = 0, dip_ends = 0;
    int occupied_sms = 0;
    double mhz = 0;    ///< This GPC's clock during the latest window.
    double ahead = 0;  ///< This GPC's cycle count minus that of the simulation.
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
