#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "tools/study/ranks.hpp"
#include "tools/study/worker_process.hpp"

namespace hgemmsim::study {

struct WorkerPoolOptions {
  int jobs = 1;                ///< Worker processes on this machine. Under MPI, a rank has one.
  int threads = 1;             ///< Threads in each worker.
  double timeout_seconds = 0;  ///< Time limit for one point; 0 for none.
  std::filesystem::path program = kThisProgram;
};

/// Hands points to workers as they come free: processes here, or the ranks of an MPI job.
class WorkerPool {
 public:
  using Receiver = std::function<void(std::size_t index, Result result)>;

  explicit WorkerPool(WorkerPoolOptions options, std::unique_ptr<Ranks> ranks = nullptr);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// On rank 0, shuts down the other ranks.
  ~WorkerPool();

  /// Whether this process distributes the work. The other ranks of an MPI job only call serve().
  bool leads() const { return ranks_ == nullptr || ranks_->rank() == 0; }
  int workers() const { return ranks_ != nullptr ? ranks_->count() : options_.jobs; }

  /// Calls `receive` for each point as it finishes. On SIGINT or SIGTERM, it stops the workers,
  /// removes their traces and ends the process by that signal.
  void run(const std::vector<Point>& points, const Receiver& receive);
  /// The results in the points' order.
  std::vector<Result> run(const std::vector<Point>& points);

  /// Performs rank 0's tasks until it has no more.
  void serve();

 private:
  std::vector<Task> tasks_for(const std::vector<Point>& points) const;
  void start(int worker, const Task& task);
  void start_here(int worker, Task task);
  /// A worker that has finished, and its result.
  std::optional<std::pair<int, Result>> poll();
  void pause();

  WorkerPoolOptions options_;
  std::unique_ptr<Ranks> ranks_;
  std::optional<ScratchFolder> trace_folder_;
  std::deque<std::string> traces_;  ///< Recorded traces, the oldest first.
  std::vector<std::unique_ptr<WorkerProcess>> processes_;
};

}  // namespace hgemmsim::study
