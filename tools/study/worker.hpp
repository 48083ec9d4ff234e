#pragma once

#include <string>
#include <string_view>

#include "sim/driver/request.hpp"
#include "tools/study/point.hpp"
#include "tools/study/result.hpp"

namespace hgemmsim::study {

/// A point, and options for the worker that simulates it. The options do not affect the result.
struct Task {
  Point point;
  int threads = 1;
  double timeout_seconds = 0;  ///< 0 for none.
  /// Shared by points that have the same trace. Empty if too few do for recording to pay off.
  std::string trace_name;
  std::string trace_file;  ///< The trace to replay, if the file exists.
  bool records = false;    ///< Whether to record the trace if it does not exist.
  bool shows_progress = false;
};

std::string task_line(const Task& task);
/// Parses a serialised task. Throws InputError.
Task parse_task(std::string_view line);

/// Simulates the task in this process. Errors are returned in the result, not thrown.
Result perform(const Task& task, const ProgressListener& progress = {});

}  // namespace hgemmsim::study
