#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "validate/program_run.hpp"

namespace hgemmsim {

/// Runs `program measure --launch-only` under Nsight Compute, and gives the profiles of each
/// workload. The GPU's clocks are left alone. Throws InputError, with the cause, if it cannot.
std::vector<Profiles> profile_workloads(const std::filesystem::path& program,
                                        const std::vector<Workload>& workloads,
                                        const std::vector<CacheState>& states, int repeats,
                                        bool with_counters);

/// Runs a whole program once under Nsight Compute, with no input. `command` starts with the
/// program's path. Throws InputError if the profiler fails or sees no launch.
ProgramRun profile_program(const std::vector<std::string>& command, CacheState state);

/// The launches in the log of profile_program(). Throws InputError if one lacks a figure.
std::vector<ProgramLaunch> parse_profiled_launches(std::string_view text);

/// The numbers of one launch, by metric name.
using MetricRow = std::map<std::string, double>;

/// Reads the output of `ncu --csv --page raw`, a row a launch. What is not a number is left out.
std::vector<MetricRow> parse_profiler_csv(std::string_view text);

}  // namespace hgemmsim
