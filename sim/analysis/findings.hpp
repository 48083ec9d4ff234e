#pragma once

#include "sim/analysis/profile.hpp"

// The two halves of find_causes().
namespace hgemmsim::analysis {

/// Converts a share of all SMs' time to a share of the time of the SMs that ran a block.
double on_used_sms(const Report& report, double share_of_all);

/// Finds wasted work by source line: bank conflicts, unneeded sectors, idle lanes, local memory.
std::vector<Finding> find_waste(const Profile& profile);

/// Finds what limits the launch: a busy unit, a stall, too few warps or blocks.
std::vector<Finding> find_limits(const Profile& profile);

}  // namespace hgemmsim::analysis
