#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/driver/request.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/program_arguments.hpp"

namespace hgemmsim {

/// The options of `validate`, for workloads and for a whole program.
struct ValidateArguments {
  std::string measurements, gpu, json, html, save;
  std::vector<std::string> settings;
  RunOptions run;
  bool markdown = false, counters = false, same_output = false;
  std::optional<double> max_error, max_mean_error;

  /// Declares the options on `line`.
  explicit ValidateArguments(CommandLine& line);

  /// Throws InputError if an output is not writable, or is one of the inputs.
  void check_files(std::vector<std::filesystem::path> inputs) const;
  /// Adds the reason to `failures` if an error in percent is over its limit.
  void check_error(const std::string& label, double error,
                   std::vector<std::string>& failures) const;
  void check_mean_error(double mean, std::vector<std::string>& failures) const;
  /// Prints and writes the two forms of a comparison, logs the failures, and returns the status.
  ExitStatus conclude(const std::string& text, const std::string& json_text,
                      const std::vector<std::string>& failures) const;
};

/// `hgemmsim validate -- PROGRAM`.
ExitStatus validate_program(const CommandLine& line, const ProgramArguments& program,
                            const ValidateArguments& arguments);

}  // namespace hgemmsim
