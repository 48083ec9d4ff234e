#pragma once

#include <map>
#include <string>

#include "validate/comparison.hpp"

// Compares the profiler's figures other than cycles: times, counters and stall reasons.
namespace hgemmsim {

/// The simulator's counters, under the names of Profile::counters.
std::map<std::string, double> simulated_counters(const Statistics& statistics);
/// Warp cycles per issued instruction, under the names of Profile::warp_stalls.
std::map<std::string, double> simulated_stalls(const Statistics& statistics);

/// A table of each figure's mean and worst error over the cases in which the GPU's value is not 0,
/// and how often the top stall reason is the profiler's.
std::string figure_errors_text(const Comparison& comparison, bool markdown);

}  // namespace hgemmsim
