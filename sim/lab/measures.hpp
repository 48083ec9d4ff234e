#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sim/report/json_text.hpp"

// The figures of a run that the lab compares, that a challenge sets goals for, and that the lessons
// quote.
namespace hgemmsim::lab {

struct Measure {
  std::string_view name, label;
  std::string_view pointer;       ///< A JSON pointer into the report of a launch or a schedule.
  std::string_view divisor = {};  ///< Another pointer, if the measure is a ratio.
  std::string_view addend = {};   ///< Another pointer, if the measure is a sum.

  /// None if the report lacks it.
  std::optional<double> in(const Json& report) const;
};

std::span<const Measure> measures();
/// Null for an unknown name.
const Measure* find_measure(std::string_view name);

}  // namespace hgemmsim::lab
