#pragma once

#include <vector>

#include "sim/timing/memory/memory_system.hpp"
#include "sim/timing/sm/busy_times.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::timing {

/// The raw sums of one launch, from which its Statistics follow.
struct LaunchTotals {
  Cycle active_cycles = 0;
  Cycle fastest_gpc_cycles = 0;  ///< The same time, by the clock of the GPC that ran fastest.
  double active_us = 0;
  /// What the SMs counted, apart from what follows from `instructions`.
  Counters sm_counters;
  std::vector<InstructionStatistics> instructions;
  MemorySystem::Activity memory;
  Cycle occupied_sm_cycles = 0;         ///< Summed over the SMs, while they held a block.
  Cycle occupied_scheduler_cycles = 0;  ///< Summed over the sub-cores, while they held a warp.
  BusyTimes sm_busy;                    ///< Summed over the SMs.
  double fetch_busy = 0;                ///< The same for the fills of their instruction caches.
};

}  // namespace hgemmsim::timing
