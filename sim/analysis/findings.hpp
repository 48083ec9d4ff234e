#pragma once

#include "sim/analysis/profile.hpp"
#include "sim/report/units.hpp"

// The two halves of find_causes().
namespace hgemmsim::analysis {

/// The units whose work shrinks when a finding's advice is followed.
enum class Relieved : std::uint8_t {
  none,
  shared_memory,  ///< The load-store units and the banks.
  global_memory,  ///< Those, the crossbar, L2 and DRAM.
  instructions,   ///< Every unit of an SM but the tensor cores, and the dispatch of blocks.
  sm              ///< Every unit of an SM.
};

/// The share of the launch's time that is saved if its active cycles shrink by `active_share`. They
/// cannot shrink below the busy time of a unit that is not relieved.
double estimated_gain(const Report& report, double active_share, Relieved relieved);

/// Finds wasted work by source line: bank conflicts, unneeded sectors, idle lanes, local memory.
std::vector<Finding> find_waste(const Profile& profile);

/// Finds what limits the launch: a busy unit, a stall, too few warps or blocks.
std::vector<Finding> find_limits(const Profile& profile);

}  // namespace hgemmsim::analysis
