#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// A workload at one size: the arguments of load_workload.
struct Case {
  std::string workload;
  std::vector<std::string> overrides;
};

/// Every workload at every shape, or at its own size if there are no shapes.
std::vector<Case> cross_cases(const std::vector<std::string>& workloads,
                              const std::vector<std::string>& shapes,
                              const std::vector<std::string>& overrides);

/// Reads a case list, as docs/validation.md describes it. Throws InputError.
std::vector<Case> read_case_list(const std::filesystem::path& file);
void write_case_list(const std::filesystem::path& file, const std::vector<Workload>& workloads);

/// The list from which the committed measurements were made.
std::vector<Case> ladder_cases();

/// The case that loads this workload again: a built-in name or an absolute path, and every
/// parameter.
Case case_of(const Workload& workload);

/// "naive 100x200x300", followed by any parameter that is not M, N or K and has been changed.
std::string case_label(const Workload& workload, int sm_count);

/// SHA-256 of all that decides a launch besides its code: geometry, arguments and initial data.
std::string launch_hash(const Workload& workload);

}  // namespace hgemmsim
