#include "tools/cli/case_arguments.hpp"

#include "sim/base/platform/environment.hpp"
#include "tools/cli/run_arguments.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {

CaseArguments::CaseArguments(CommandLine& line) {
  options_.program = program_file();
  line.operands("WORKLOAD", "A built-in kernel or a workload file; by default, the ladder",
                workloads_);
  line.option("mnk", "M,N,K", "A shape for every workload", shapes_);
  line.option("param", "NAME=VALUE", "Change a parameter of every workload", params_);
  line.option("cases", "FILE", "A YAML list of further workloads and their shapes", list_);
  line.choice(
      "timer", {"auto", "profiler", "events"},
      "How the GPU is timed (default: auto, which adds Nsight Compute to events if it works)",
      options_.timer);
  line.integer("repeats", "Launches to take the median of (default: 7; for a program, 1 run)",
               options_.repeats, 1, 1000);
}

std::vector<Case> CaseArguments::cases(const DeviceInfo& device) const {
  const bool sizes_alone = workloads_.empty() && !(shapes_.empty() && params_.empty());
  if (sizes_alone && !list_.empty())
    throw InputError({"--cases"}, "--mnk and --param apply to named workloads, not to the list");
  std::vector<Case> cases =
      cross_cases(sizes_alone ? built_in_kernels() : workloads_, shapes_, params_);
  if (sizes_alone)
    std::erase_if(cases,
                  [&](const Case& next) { return !has_features_for(device, {next.workload}); });
  if (!list_.empty()) {
    const std::vector<Case> listed = read_case_list(list_);
    cases.insert(cases.end(), listed.begin(), listed.end());
  }
  return cases;
}

std::vector<Workload> CaseArguments::prepare(const DeviceInfo& device) const {
  const std::vector<Case> chosen = cases(device);
  return prepare_cases(chosen.empty() ? ladder_cases_for(device) : chosen, device);
}

std::vector<std::filesystem::path> CaseArguments::inputs(
    const std::vector<Workload>& workloads) const {
  std::vector<std::filesystem::path> files = {list_};
  for (const Workload& workload : workloads) {
    const std::vector<std::filesystem::path> more = input_files(workload);
    files.insert(files.end(), more.begin(), more.end());
  }
  return files;
}

}  // namespace hgemmsim
