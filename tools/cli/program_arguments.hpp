#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/platform/files.hpp"
#include "sim/cuda/executable.hpp"
#include "sim/cuda/journal.hpp"
#include "tools/cli/case_arguments.hpp"
#include "validate/program_run.hpp"

namespace hgemmsim {

/// Makes a program's run show which launch it has reached, and how far that launch has come.
void show_launch_progress(cuda::ExecOptions& options);

/// The whole program that `measure` and `validate` take in place of workloads.
class ProgramArguments {
 public:
  /// Declares the arguments on `line`. Call line.parse() before any other member.
  ProgramArguments(CommandLine& line, const CaseArguments& cases);
  ProgramArguments(const ProgramArguments&) = delete;
  ProgramArguments& operator=(const ProgramArguments&) = delete;

  /// Whether a program was given. Throws InputError for an option that does not go with that: one
  /// of `for_workloads` if it was, and one of `for_programs` if it was not.
  bool is_given(std::vector<std::string> for_workloads,
                std::vector<std::string> for_programs) const;
  const std::vector<std::string>& words() const { return words_; }
  /// The file that the first word names.
  std::filesystem::path file() const;
  /// The file to start. A .cu file is built for this target.
  std::filesystem::path executable(const std::string& target, cuda::Libraries libraries) const;
  /// Runs the program on the GPU, as often as --repeats says.
  ProgramMeasurement measure(const DeviceInfo& device, CacheState state) const;

 private:
  const CommandLine& line_;
  const CaseArguments& cases_;
  std::vector<std::string> words_, flags_;
  mutable std::optional<ScratchFolder> build_folder_;
};

}  // namespace hgemmsim
