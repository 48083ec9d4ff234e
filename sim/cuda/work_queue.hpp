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

/// Decides when queued work is executed. Most is executed at once. A kernel that spins on a flag
/// and a wait for a value are held until their word changes, and so is all work that follows them.
/// Held work has its place on the timeline, where it cannot begin before the host has released it.
class WorkQueue {
 public:
  using Ids = std::span<const Timeline::Id>;
  /// What a stream adds to a piece of work.
  struct Placement {
    int stream = 0, priority = 0;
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
  /// nothing can end becomes a hang.
  void finish(Ids tasks);
  void finish_all();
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

  /// Executes the work, or goes on with `kernel`. Returns no task if the work has to wait.
  std::optional<Task> attempt(const Work& work, const Placement& placement,
                              std::unique_ptr<PollingKernel>& kernel);
  /// Attempts held work that follows no other. Returns false if it is a wait that has not ended.
  bool attempt_held(Timeline::Id id);
  /// Lets the suspended kernels that no thread of the program can release spin on. Returns whether
  /// there were any.
  bool resume_stuck_kernels(bool has_other_threads);
  void fail_stuck_wait(bool has_other_threads);

  CommandProcessor& command_processor_;
  HostHazards& hazards_;
  Timeline& timeline_;
  Client& client_;
  AddressSpace& memory_;
  std::map<Timeline::Id, Held> held_;
  std::uint64_t kernels_ = 0;
};

}  // namespace hgemmsim::cuda
