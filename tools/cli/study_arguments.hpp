#pragma once

#include <string>

#include "tools/cli/command_line.hpp"
#include "tools/study/worker_pool.hpp"

// The arguments that `compare`, `bottleneck` and `sweep` share.
namespace hgemmsim {

/// Declares --set, --param, --flag, --isa, --warm and --fast, which add to `point` or change it.
void declare_point_options(CommandLine& line, study::Point& point);

/// Declares --jobs, --threads and --timeout.
void declare_pool_options(CommandLine& line, study::WorkerPoolOptions& options);

/// The option --json FILE|-, which chooses between text and JSON output.
class JsonOption {
 public:
  explicit JsonOption(CommandLine& line);

  /// Throws InputError if the file cannot be written, or is an input of one of these runs.
  void check(const std::vector<study::Point>& points) const;
  void deliver(const std::string& text, const std::string& json) const;

 private:
  std::string file_;
};

}  // namespace hgemmsim
