#pragma once

#include <filesystem>
#include <optional>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/memory.hpp"
#include "sim/base/stopwatch.hpp"
#include "tools/study/worker.hpp"

namespace hgemmsim::study {

/// A task in a process of its own, so that one which crashes, runs out of memory or takes too long
/// harms no other. Destruction ends the process.
class WorkerProcess {
 public:
  /// Starts `program sweep --task TASK`. Throws InputError if it cannot.
  WorkerProcess(const std::filesystem::path& program, const Task& task);

  /// The result, if the process has ended or is out of time. Does not wait.
  std::optional<Result> finished();
  bool records(const std::string& file) const { return task_.records && task_.trace_file == file; }

 private:
  Task task_;
  Stopwatch age_;
  MemoryFile output_;
  ChildProcess process_;
};

/// Runs in the worker's process: performs the task, and returns the line to print.
std::string serve_task(const Task& task, const ProgressListener& progress);

}  // namespace hgemmsim::study
