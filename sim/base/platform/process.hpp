#pragma once

#include <string>
#include <vector>

namespace hgemmsim {

struct ProcessResult {
  bool succeeded = false;
  std::string output, errors;
};

/// Runs the program at `command[0]`, with no shell and no input, and waits for it. Throws
/// InputError if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command);

}  // namespace hgemmsim
