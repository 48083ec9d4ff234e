#pragma once

#include <optional>

#include "sim/report/summary.hpp"

// The clock that a GPU can sustain under its power limit. docs/energy.md gives the method.
namespace hgemmsim {

/// What work asks of the board while no limit holds it back.
struct PowerDemand {
  double mhz = 0;           ///< The SM clock, after its drops under tensor-core load.
  double watts = 0;         ///< The power above idle.
  double tensor_share = 0;  ///< Of the tensor cores' peak rate at `clocks.sm`.
  double dram_share = 0;    ///< The share of the time that a lower SM clock does not stretch.

  /// The work's speed, up to 1, if the SM clock may not exceed `max_mhz`.
  double speed(double max_mhz) const;
};

/// The demand of a launch that is repeated back to back.
PowerDemand power_demand(const Report& report);

/// The highest SM clock, up to `clocks.sm`, at which the demand keeps within the GPU's limits.
double max_sustained_mhz(const PowerDemand& demand, const GpuConfig& gpu);

/// One launch among back-to-back launches, once the clock has settled.
struct Sustained {
  double time_us = 0, sm_clock_mhz = 0, watts = 0;
  bool is_within_limits = true;  ///< False if even the lowest clock exceeds one.
};

/// None if the GPU has no power limit or no energy coefficients.
std::optional<Sustained> estimate_sustained(const Report& report);

}  // namespace hgemmsim
