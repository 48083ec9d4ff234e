#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace hgemmsim {

/// A work-stealing thread pool for many short parallel loops. The calling thread is member 0.
class ThreadTeam {
 public:
  using Task = std::function<void(int task, int member)>;

  explicit ThreadTeam(int members);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  /// Runs tasks 0 to `count` - 1 and waits for them. Each member starts on its own range of tasks,
  /// which keeps a task's data in one core's cache from call to call, and then steals from the
  /// others. If tasks throw, the exception of the lowest-numbered one is rethrown here.
  void run(int count, const Task& task);

  /// The host time that one call of run() took, and that each of its tasks took.
  struct LoopTimes {
    double seconds = 0;
    std::vector<double> task_seconds;
  };
  /// Appends the times of every later call of run() to `log`, unless that is null.
  void log_times(std::vector<LoopTimes>* log) { log_ = log; }

 private:
  /// The tasks that a member has yet to start: the first in the low half, the end in the high half.
  struct alignas(64) TaskRange {
    std::atomic<std::uint64_t> range{0};
  };
  struct Threads;

  void share_out(int count, const Task& task);
  void serve(int member);
  void work(int member);
  int claim(int owner, bool from_front);

  std::vector<TaskRange> ranges_;
  std::vector<LoopTimes>* log_ = nullptr;
  const Task* task_ = nullptr;
  std::atomic<int> round_{0};
  std::atomic<int> unfinished_{0};
  std::atomic<bool> stopping_{false};
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  int failed_task_ = 0;
  std::unique_ptr<Threads> threads_;
};

}  // namespace hgemmsim
