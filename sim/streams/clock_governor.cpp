#include "sim/streams/clock_governor.hpp"

#include <cmath>

namespace hgemmsim::cuda {

void ClockGovernor::add(const PowerDemand& demand, double duration) {
  if (demand.mhz == 0) return;
  sums_.mhz += demand.mhz * duration;
  sums_.watts += demand.watts * duration;
  sums_.tensor_share += demand.tensor_share * duration;
  sums_.dram_share += demand.dram_share * duration;
  busy_ += duration;
}

void ClockGovernor::advance(double time) {
  if (time < interval_ends_) return;
  const double idle_intervals = std::floor((time - interval_ends_) / interval_);
  max_mhz_ = gpu_.clocks.sm_mhz;
  if (busy_ > 0 && idle_intervals == 0) {
    max_mhz_ = max_sustained_mhz({.mhz = sums_.mhz / busy_,
                                  .watts = sums_.watts / interval_,
                                  .tensor_share = sums_.tensor_share / interval_,
                                  .dram_share = sums_.dram_share / busy_},
                                 gpu_);
  }
  interval_ends_ += (idle_intervals + 1) * interval_;
  sums_ = {};
  busy_ = 0;
}

}  // namespace hgemmsim::cuda
