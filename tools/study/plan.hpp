#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/study/study.hpp"

namespace hgemmsim::study {

constexpr std::size_t kMaxPoints = 100'000;

struct PlannedPoint {
  Point point;
  /// One label for each axis; empty for a parameter that this kernel does not have.
  std::vector<std::string> labels;
  /// A hash of all that decides the result: this program, the GPU's keys, the workload's files.
  std::string id;
  std::string refusal;  ///< Why the point is not run, if it breaks the area budget.
};

struct Plan {
  Study study;
  std::vector<PlannedPoint> points;
  std::vector<std::filesystem::path> inputs;
};

/// The study's points, in the grid's order. Throws InputError for a kernel, GPU, key or parameter
/// that does not exist, and for too many points. A value that is wrong fails only its own points.
Plan make_plan(Study study);

}  // namespace hgemmsim::study
