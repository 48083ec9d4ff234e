#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/cli/command_line.hpp"
#include "validate/measure.hpp"

namespace hgemmsim {

/// The arguments that `measure` and `validate` share: which cases, and how a GPU is timed.
class CaseArguments {
 public:
  /// Declares them on `line`, whose parse() must come before any other call.
  explicit CaseArguments(CommandLine& line);
  CaseArguments(const CaseArguments&) = delete;
  CaseArguments& operator=(const CaseArguments&) = delete;

  /// Empty if nothing was chosen. Sizes or parameters alone apply to every built-in kernel.
  std::vector<Case> cases() const;
  /// Those cases, or else the ladder's, ready to run on the device.
  std::vector<Workload> prepare(const DeviceInfo& device) const;
  /// The files that those workloads and the case list are read from.
  std::vector<std::filesystem::path> inputs(const std::vector<Workload>& workloads) const;
  const MeasureOptions& options() const { return options_; }

 private:
  std::vector<std::string> workloads_, shapes_, params_;
  std::string list_;
  MeasureOptions options_;
};

}  // namespace hgemmsim
