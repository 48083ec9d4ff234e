#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/stopwatch.hpp"
#include "sim/cuda/command_processor.hpp"
#include "sim/cuda/host_hazards.hpp"

namespace hgemmsim::cuda {

/// Thrown by a call that waits for held work, to let the program's other threads make calls before
/// the shim repeats it.
struct RepeatCall {};

/// Decides when queued work is executed. Most is executed at once. A kernel that spins on a flag
/// and a wait for a value are held until their word changes, and so is all work that follows them.
/// Held work has its place on the timeline, where it cannot begin before the host has released it.
class WorkQueue {
 public:
  using Ids = std::span<const Timeline::Id>;
  /// What a stream adds to a piece of work.
  struct Placement {
    int stream = 0, gpu = 0, priority = 0;
    bool is_in_graph = false;
    double call_us = 0;  ///< The host's time for queuing it.
  };

  WorkQueue(CommandProcessor& command_processor, HostHazards& hazards, Timeline& timeline,
            Client& client, AddressSpace& memory)
      : command_processor_(command_processor),
        hazards_(hazards),
        timeline_(timeline),
        client_(client),
        memory_(memory) {}

  /// Queues work that follows the tasks `after`, and returns its own task.
  Timeline::Id add(const Work& work, const Placement& placement, Ids after);
  /// The same for a task without work, such as an event.
  Timeline::Id add_marker(Task task, Ids after);

  bool holds_work() const { return !held_.empty(); }
  bool holds_any(Ids tasks) const;
  /// Executes the held work that has been released. Returns whether there was any.
  bool advance();
  /// Executes held work until none of these tasks is held, while the host waits. A wait that
  /// nothing can end becomes a hang. With `may_repeat_call`, this may throw RepeatCall.
  void finish(Ids tasks, bool may_repeat_call = false);
  void finish_all(bool may_repeat_call = false);
  /// Drops the held work of a process that has gone.
  void abandon() { held_.clear(); }

  std::uint64_t kernels() const { return kernels_; }

 private:
  struct Held {
    Work work;
    Placement placement;
    std::vector<Timeline::Id> after;
    std::optional<Task> marker;
    std::unique_ptr<PollingKernel> kernel;  ///< Once the kernel has begun.
    Stopwatch suspension;
  };

  /// The threads that could release work while one thread waits for it.
  enum class Helpers : std::uint8_t { none, without_calls, with_calls };
  static bool can_release(Helpers helpers, bool awaits_host_memory) {
    return helpers == Helpers::with_calls ||
           (helpers == Helpers::without_calls && awaits_host_memory);
  }

  /// Reads a pageable source now, since the program may reuse it once the call returns. Returns
  /// false if the call has to wait for the copy instead.
  bool stage(CopyWork& copy);
  /// Executes the work, or goes on with `kernel`. Returns no task if the work has to wait.
  std::optional<Task> attempt(const Work& work, const Placement& placement,
                              std::unique_ptr<PollingKernel>& kernel);
  /// Attempts held work that follows no other. Returns false if it is a wait that has not ended.
  bool attempt_held(Timeline::Id id);
  /// Lets the suspended kernels that no thread of the program can release spin on. Returns whether
  /// there were any.
  bool resume_stuck_kernels(Helpers helpers);
  void fail_stuck_wait(Helpers helpers);

  CommandProcessor& command_processor_;
  HostHazards& hazards_;
  Timeline& timeline_;
  Client& client_;
  AddressSpace& memory_;
  std::map<Timeline::Id, Held> held_;
  std::optional<Stopwatch> stuck_since_;  ///< Since the host has waited, with no work ending.
  std::uint64_t kernels_ = 0;
};

}  // namespace hgemmsim::cuda
