#pragma once

#include "sim/analysis/profile.hpp"

// The two halves of find_causes().
namespace hgemmsim::analysis {

/// A share of all SMs' time as one of the time of those that got a block.
double on_used_sms(const Report& report, double share_of_all);

/// Work that a line does for nothing: conflicts, unwanted sectors, idle lanes, local memory.
std::vector<Finding> find_waste(const Profile& profile);

/// What the launch waits for: a busy unit, a stall, too few warps or blocks.
std::vector<Finding> find_limits(const Profile& profile);

}  // namespace hgemmsim::analysis
