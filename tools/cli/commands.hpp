#pragma once

#include <array>

#include "tools/cli/command_line.hpp"

namespace hgemmsim {

enum class ExitStatus : int {
  done = 0,
  failed = 1,  ///< The kernel faulted, hung or failed its check, or a limit was not met.
  bad_input = 2,
  internal_error = 3,
};

// A subcommand declares its arguments on `line`, calls parse(), and writes its results with
// print_result(). Logs go through spdlog. main() reports InputError and KernelFault.
#define HGEMMSIM_COMMAND(name, summary) ExitStatus name##_command(CommandLine& line);
#include "tools/cli/commands.def"
#undef HGEMMSIM_COMMAND

struct Command {
  const char* name;
  const char* summary;
  ExitStatus (*perform)(CommandLine&);
};

inline constexpr std::array kCommands = {
#define HGEMMSIM_COMMAND(name, summary) Command{#name, summary, name##_command},
#include "tools/cli/commands.def"
#undef HGEMMSIM_COMMAND
};

}  // namespace hgemmsim
