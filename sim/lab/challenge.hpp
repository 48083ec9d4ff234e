#pragma once

#include <string>
#include <vector>

#include "sim/lab/experiment.hpp"
#include "sim/lab/measures.hpp"

// A challenge: an experiment to start from, what a student may change, and goals to reach.
// docs/lab.md has the format.
namespace hgemmsim::lab {

struct Goal {
  const Measure* measure = nullptr;
  bool is_maximum = true;
  double bound = 0;

  /// "Cycles: at most 9,000".
  std::string text() const;
};

struct Challenge {
  std::string name, title;
  Experiment start;
  /// Parameters and hardware keys, and "code" if the PTX may be edited.
  std::vector<std::string> may_change;
  std::size_t max_changes = SIZE_MAX;
  /// If set, every buffer must end as it does when `start` runs with these parameters and keys.
  std::optional<std::map<std::string, std::string>> same_output_as;
  std::vector<Goal> goals;
};

std::vector<std::string> built_in_challenges();
/// A built-in challenge, or a file. Throws InputError.
Challenge load_challenge(const std::string& name_or_file);

struct Verdict {
  struct Item {
    std::string wanted, found;
    bool is_met = false;
  };
  std::vector<Item> items;

  bool passed() const;
  /// The items that are not met, or else all, on one line.
  std::string summary() const;
};

/// Runs the attempt's changes on the challenge's experiment. An attempt that breaks a rule or
/// cannot run gets a verdict too. The result does not depend on the tools that are installed.
Verdict check_attempt(const Challenge& challenge, const Experiment& attempt);
/// The same for an attempt as a submission holds it, which may be malformed.
Verdict check_submitted(const Challenge& challenge, const Json& attempt);

}  // namespace hgemmsim::lab
