#pragma once

#include "sim/analysis/profile.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

/// A request to time the named workload or trace without values, reporting to `progress`. Throws
/// InputError if one of `outputs` cannot be written or is one of the run's inputs.
RunRequest load_request(const Session& session, const RunArguments& arguments,
                        const CommandLine& line, ProgressBar& progress,
                        const std::vector<std::filesystem::path>& outputs = {});

/// The output options that `run` and `profile` share: --check-races, --json and --html.
class ReportArguments {
 public:
  explicit ReportArguments(CommandLine& line);

  std::vector<std::filesystem::path> files() const;
  analysis::ProfileOptions options() const { return {check_races_, !html_.empty()}; }

  /// Writes the files and prints `text` or `json`. The status says whether the kernel passed its
  /// checks.
  ExitStatus deliver(const analysis::Profile& profile, const std::string& text,
                     const std::string& json) const;

 private:
  std::string json_, html_;
  bool check_races_ = false;
};

/// Declares --block and --warp.
void declare_warp(CommandLine& line, analysis::WarpPlace& place, const std::string& warp_help);

}  // namespace hgemmsim
