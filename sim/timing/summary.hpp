#pragma once

#include "sim/timing/launch_run.hpp"

namespace hgemmsim::timing {

/// Adds up what the threads and the SMs counted during a launch that ran from `start` to `end`.
LaunchTotals add_up(const Kernel& kernel, const LaunchRun& launch, Cycle start, Cycle end);

/// Derives a launch's statistics from its totals.
Statistics summarise(const Kernel& kernel, LaunchTotals totals);

}  // namespace hgemmsim::timing
