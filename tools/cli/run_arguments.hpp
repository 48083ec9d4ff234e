#pragma once

#include <string>
#include <vector>

#include "sim/base/platform/host.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/driver/session.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {

/// The arguments that `run`, `trace` and the views share: what to simulate, and how.
class RunArguments {
 public:
  /// Whether the command takes an INPUT. With `none`, the workload's options are left out too.
  enum class Input : std::uint8_t { required, optional, none };

  /// Declares the options on `line`. Call line.parse() before any other member.
  explicit RunArguments(CommandLine& line, Input input = Input::required);
  RunArguments(const RunArguments&) = delete;
  RunArguments& operator=(const RunArguments&) = delete;

  /// Declares --fast, with this help text, and --fast-budget.
  void declare_fast(CommandLine& line, const std::string& help);
  void declare_as_written(CommandLine& line);

  const std::string& input() const { return input_; }
  const std::vector<std::string>& settings() const { return settings_; }
  const std::vector<std::string>& flags() const { return flags_; }
  GpuConfig gpu() const;
  Session session() const { return Session::open(gpu_, settings_); }
  InputChoice choice() const;
  /// Returns `files` plus the files that describe the GPU.
  std::vector<std::filesystem::path> inputs(std::vector<std::filesystem::path> files) const;
  const RunOptions& options() const { return options_; }
  /// The options, with `progress` as their listener.
  RunOptions options(ProgressBar& progress) const;

 private:
  std::string input_;
  std::string gpu_ = kDefaultGpu;
  std::vector<std::string> settings_;
  std::vector<std::string> sizes_;
  std::vector<std::string> params_;
  std::vector<std::string> flags_;
  RunOptions options_;
};

/// Throws InputError if an output is not writable, is named twice, or is one of `inputs`. "-" is
/// the standard output.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   std::vector<std::filesystem::path> inputs);

/// The file that --html names, if any, for check_outputs(). Throws InputError if no page can be
/// made.
std::vector<std::filesystem::path> page_output(const std::string& html);

/// Throws InputError if one of these options was given.
void refuse_options(const CommandLine& line, const std::vector<std::string>& names,
                    const std::string& reason);

/// The files that a run of this workload reads.
std::vector<std::filesystem::path> input_files(const Workload& workload);

}  // namespace hgemmsim
