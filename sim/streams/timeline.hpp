#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "sim/streams/engines.hpp"

namespace hgemmsim::cuda {

/// One process's view of the engines: the host's clock, at which it queues tasks and waits for
/// them.
class Timeline {
 public:
  using Id = Engines::Id;
  using Entry = Engines::Entry;

  /// With engines of its own.
  explicit Timeline(int gpus = 1) : engines_(std::make_shared<Engines>(gpus)) {}
  /// With engines that other processes use too. Before each use of them, it calls `await_turn`,
  /// which must return when next_turn() has chosen this timeline.
  Timeline(std::shared_ptr<Engines> engines, int process, std::function<void()> await_turn)
      : engines_(std::move(engines)), process_(process), await_turn_(std::move(await_turn)) {}

  void limit_power(const GpuConfig& gpu) { engines_->limit_power(gpu); }

  int process() const { return process_; }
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
  bool wait(std::span<const Id> tasks, double limit = kNoLimit);
  /// Advances the host's clock to the end of every task of this process.
  bool wait_for_all();

  /// The entries of all processes, by Id.
  const std::deque<Entry>& entries() const { return engines_->entries(); }
  /// The entries of this process that no earlier call has returned.
  std::vector<Entry> take_new_entries();

  /// Advances shared engines until one of these timelines must go on, and returns its index. It is
  /// the one with the earliest clock, so no process can still queue a task in the engines' past.
  static std::size_t next_turn(std::span<Timeline* const> timelines);

 private:
  /// Brings the engines to the host's time.
  void catch_up();
  void wait_until(std::function<bool()> is_over, double limit);

  std::shared_ptr<Engines> engines_;
  int process_ = 0;
  std::function<void()> await_turn_;
  double host_ = 0;
  std::function<bool()> wait_is_over_;  ///< Set while the host waits.
  double wait_limit_ = kNoLimit;
  std::size_t taken_entries_ = 0;
};

}  // namespace hgemmsim::cuda
