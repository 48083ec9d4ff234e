#pragma once

#include "sim/analysis/profile.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

/// The workload or the trace that was named, to be timed without values. It reports to `progress`.
/// Throws InputError if one of `outputs` cannot be written or is one of its inputs.
views::Subject load_subject(const RunArguments& arguments, const CommandLine& line,
                            ProgressBar& progress,
                            const std::vector<std::filesystem::path>& outputs = {});

/// What `run` and `profile` can add to their text.
class ReportArguments {
 public:
  explicit ReportArguments(CommandLine& line);

  std::vector<std::filesystem::path> files() const;
  views::ProfileOptions options() const { return {check_races_, !html_.empty()}; }

  /// Writes the files, prints `text` or `json`, and says whether the kernel passed its checks.
  ExitStatus deliver(const views::Profile& profile, const std::string& text,
                     const std::string& json) const;

 private:
  std::string json_, html_;
  bool check_races_ = false;
};

/// Declares --block and --warp.
void declare_warp(CommandLine& line, views::WarpPlace& place, const std::string& warp_help);

}  // namespace hgemmsim
