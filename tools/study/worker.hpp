#pragma once

#include <string>
#include <string_view>

#include "sim/driver/request.hpp"
#include "tools/study/point.hpp"
#include "tools/study/result.hpp"

namespace hgemmsim::study {

/// A point, and how the process that simulates it is to go about it. No result depends on the rest.
struct Task {
  Point point;
  int threads = 1;
  double timeout_seconds = 0;  ///< 0 for none.
  /// Points whose warps do the same have the same name here. Empty if too few do to record a trace.
  std::string trace_name;
  std::string trace_file;  ///< Replayed if it is there.
  bool records = false;    ///< Otherwise it is to be made.
  bool shows_progress = false;
};

std::string task_line(const Task& task);
/// Throws InputError.
Task parse_task(std::string_view line);

/// Simulates in this process. What goes wrong is told in the result, not thrown.
Result perform(const Task& task, const ProgressListener& progress = {});

/// Whether this key can change only when things happen, and never what a warp does, unless the
/// kernel itself looks at the time. A key that is not known to be such is taken not to be.
bool only_changes_timing(std::string_view key);

}  // namespace hgemmsim::study
