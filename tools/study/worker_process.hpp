#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "sim/driver/stopwatch.hpp"
#include "tools/study/worker.hpp"

namespace hgemmsim::study {

/// A task in a process of its own, so that one which crashes, runs out of memory or takes too long
/// harms no other. Destruction kills it.
class WorkerProcess {
 public:
  /// Starts `program sweep --task TASK`. Throws InputError if it cannot.
  WorkerProcess(const std::filesystem::path& program, const Task& task);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// The result, once, if the process has ended or is out of time. Does not wait.
  std::optional<Result> finished();
  bool records(const std::string& file) const { return task_.records && task_.trace_file == file; }

 private:
  std::string output() const;

  Task task_;
  Stopwatch age_;
  int output_;
  pid_t id_ = 0;
};

/// The other side: performs the task, and returns what to print. The process ends with its parent.
std::string answer_task(const Task& task, const ProgressListener& progress);

}  // namespace hgemmsim::study
