#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/streams/clock_governor.hpp"

namespace hgemmsim::cuda {

/// A resource that concurrent tasks compete for. The SMs' execution pipes are numbered from
/// `pipes`.
enum class Resource : std::uint8_t { host_link, issue, l1, crossbar, l2, dram, pipes };
constexpr int kResourceCount = static_cast<int>(Resource::pipes) + kPipeCount;

/// A piece of a stream's work, as it would run alone. Times are in microseconds.
struct Task {
  /// Each kind runs on its own engine: the SMs, or a copy engine. A marker needs no engine.
  enum class Kind : std::uint8_t { marker, kernel, to_device, from_device, on_device };

  Kind kind = Kind::marker;
  std::string name;
  double latency = 0;         ///< Before the task needs its engine.
  double duration = 0;        ///< On the engine.
  double saved_in_graph = 0;  ///< The latency that a graph launch saves.
  /// The task runs in waves: `slots` of its blocks fill the engine.
  std::uint64_t blocks = 1, slots = 1;
  /// The task's utilisation of each resource.
  std::array<float, kResourceCount> load{};
  PowerDemand power;  ///< Over `duration`.
  int stream = 0;
  int priority = 0;          ///< A lower value is dispatched first.
  std::uint64_t bytes = 0;   ///< The size of a copy or a fill.
  std::uint64_t launch = 0;  ///< A kernel's number.

  float& load_of(Resource resource) { return load[static_cast<int>(resource)]; }
};

/// The host's clock, and the start and end of each task. Blocks are dispatched in order of their
/// tasks' priority and readiness. Concurrent blocks share each resource by max-min fairness, and
/// are slowed by the scarcest, and by the clock that the power limit allows.
class Timeline {
 public:
  using Id = std::size_t;
  struct Entry {
    Task task;
    double queued = 0, start = 0, end = 0;  ///< `start`: its first block's dispatch.
    bool done = false;
    int awaited = 0;
    std::vector<Id> followers;
  };

  /// Lets this GPU's power limit slow the kernels. The description must outlive the timeline.
  void limit_power(const GpuConfig& gpu) { governor_.emplace(gpu); }

  double host_time() const { return host_; }
  void spend(double microseconds) { host_ += microseconds; }

  /// Queues a task at the host's current time, to begin when all of `after` are done.
  Id add(Task task, std::span<const Id> after);
  /// As add(), for a task that is not known yet. It cannot begin before release() supplies it.
  Id hold(std::span<const Id> after);
  void release(Id id, Task task);
  /// Whether these tasks are done at the host's current time.
  bool are_done(std::span<const Id> tasks);
  /// Advances the host's clock to the end of these tasks, but not past `limit`. Returns whether it
  /// moved.
  bool wait(std::span<const Id> tasks, double limit = 1e300);
  /// Advances the host's clock to the end of every task.
  bool wait_for_all();

  const std::deque<Entry>& entries() const { return entries_; }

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

  void make_ready(Id id);
  /// Advances the simulation to the next event, or to `limit`.
  void step(double limit);
  void run_until(double time);
  void dispatch();
  void set_shares();
  /// Tells the governor what ran from now until `time`.
  void note_power(double time);
  void retire();

  double host_ = 0, now_ = 0;
  std::size_t finished_ = 0;
  std::deque<Entry> entries_;
  std::vector<Ready> ready_;
  std::vector<Batch> batches_;
  std::optional<ClockGovernor> governor_;
};

}  // namespace hgemmsim::cuda
