#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/cuda/journal.hpp"
#include "validate/launch_matching.hpp"

// Compares a whole program's run in the simulator with its run on a real GPU.
namespace hgemmsim {

/// The launches and the exit status of a simulated run, with this standard output.
ProgramRun run_of(const cuda::Journal& journal, const std::string& output);

/// A match, with the sums over its launches.
struct MatchComparison : LaunchMatch {
  double measured_cycles = 0, simulated_cycles = 0, measured_us = 0, simulated_us = 0;

  /// None unless both sides did the same work, to its end.
  std::optional<double> error_percent() const;
};

/// A line of output that differs. A side that has ended has no text.
struct LineDifference {
  std::size_t line = 0;
  std::optional<std::string> measured, simulated;
};

/// The errors of the matches of one kind, in percent.
struct MatchErrors {
  std::size_t count = 0;
  double mean = 0, bias = 0;
  double of_sum = 0;  ///< The error of all their cycles together.
  const MatchComparison* worst = nullptr;
};

struct ProgramComparison {
  ProgramMeasurement measurement;
  ProgramRun simulated;
  std::string gpu;
  std::string origin;        ///< "live", or the date of the measurement.
  bool has_values = true;    ///< False under --timing-only: output and status then mean nothing.
  bool is_estimate = false;  ///< Some launch was estimated from a sample.
  std::vector<MatchComparison> matches;
  std::vector<LineDifference> output_differences;

  /// Fills in the matches and the differences.
  void compare();
  MatchErrors errors(LaunchMatch::Kind kind) const;
  /// The launches of either run that have no error, since the other run has nothing like them.
  std::size_t unmatched_launches() const;
  /// Such as "launch 3, multiply<16>".
  std::string label(const MatchComparison& match) const;
};

std::string program_comparison_text(const ProgramComparison& comparison, bool markdown);
std::string program_comparison_json(const ProgramComparison& comparison);

}  // namespace hgemmsim
