#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "validate/measurements.hpp"

namespace hgemmsim {

/// Runs `program measure --launch-only` under Nsight Compute, and gives the profiles of each
/// workload. The GPU's clocks are left alone. Throws InputError, with the cause, if it cannot.
std::vector<Profiles> profile_workloads(const std::filesystem::path& program,
                                        const std::vector<Workload>& workloads,
                                        const std::vector<CacheState>& states, int repeats,
                                        bool with_counters);

/// The numbers of one launch, by metric name.
using MetricRow = std::map<std::string, double>;

/// Reads the output of `ncu --csv --page raw`, a row a launch. What is not a number is left out.
std::vector<MetricRow> parse_profiler_csv(std::string_view text);

}  // namespace hgemmsim
