#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "sim/streams/clock_governor.hpp"
#include "sim/streams/task.hpp"
#include "sim/streams/time_slicer.hpp"

namespace hgemmsim::cuda {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

/// The engines of a machine's GPUs, and the start and end of each task on them. Blocks are
/// dispatched in order of their tasks' priority and readiness. Concurrent blocks share each
/// resource by max-min fairness, and are slowed by the scarcest, and by the clock that the power
/// limit allows.
class Engines {
 public:
  using Id = std::size_t;
  struct Entry {
    Task task;
    double queued = 0, start = 0, end = 0;  ///< `start`: its first block's dispatch.
    bool done = false;
    int awaited = 0;
    std::vector<Id> followers;
  };

  explicit Engines(int gpus) : gpus_(gpus) {}

  /// Lets this GPU's power limit slow the kernels. The description must outlive the engines.
  void limit_power(const GpuConfig& gpu);
  /// Makes processes take turns on each GPU's SMs. Otherwise their kernels run side by side.
  void slice_time(const SharingConfig& sharing) { slicers_.assign(gpus_, TimeSlicer(sharing)); }

  double now() const { return now_; }
  const std::deque<Entry>& entries() const { return entries_; }

  /// Makes an entry that cannot begin before all of `after` are done, and release() has its task.
  Id hold(std::span<const Id> after, int process);
  void release(Id id, Task task);
  /// Whether a task of this process is running, or waits only for its engine.
  bool has_work_of(int process) const;

  /// Advances to the next event, or to `limit`.
  void step(double limit);
  void run_until(double time);

 private:
  struct Ready {
    Id id;
    double from;  ///< When the task's latency ends.
    std::uint64_t waiting, unfinished;
  };
  /// Blocks of one task that began together.
  struct Batch {
    Id id;
    std::uint64_t blocks;
    double left;
    double share = 1;  ///< The speed that the other batches leave it.
    double speed = 1;
  };

  const Task& task_of(Id id) const { return entries_[id].task; }
  /// False for a kernel whose process does not have the time slice.
  bool may_run(const Task& task) const;
  void make_ready(Id id);
  void switch_contexts();
  void dispatch();
  void set_shares();
  /// Tells the governors what ran from now until `time`.
  void note_power(double time);
  void retire();

  int gpus_;
  double now_ = 0;
  std::size_t finished_ = 0;
  std::deque<Entry> entries_;
  std::vector<Ready> ready_;
  std::vector<Batch> batches_;
  std::vector<ClockGovernor> governors_;  ///< One for each GPU, or none; so are the slicers.
  std::vector<TimeSlicer> slicers_;
};

}  // namespace hgemmsim::cuda
