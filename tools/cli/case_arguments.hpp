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
  /// Declares the options on `line`. Call line.parse() before any other member.
  explicit CaseArguments(CommandLine& line);
  CaseArguments(const CaseArguments&) = delete;
  CaseArguments& operator=(const CaseArguments&) = delete;

  /// The cases that the options choose; empty if they choose none. Sizes or parameters alone apply
  /// to every built-in kernel.
  std::vector<Case> cases(const DeviceInfo& device) const;
  /// The chosen cases, or else the built-in kernels' defaults, loaded for the device.
  std::vector<Workload> prepare(const DeviceInfo& device) const;
  /// The input files of the chosen workloads, and the case list.
  std::vector<std::filesystem::path> inputs(const std::vector<Workload>& workloads) const;
  const MeasureOptions& options() const { return options_; }

 private:
  std::vector<std::string> workloads_, shapes_, params_;
  std::string list_;
  MeasureOptions options_;
};

}  // namespace hgemmsim
