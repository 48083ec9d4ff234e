#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/instruction.hpp"

namespace hgemmsim::cuda {

/// What tasks that run at once compete for. The pipes of the SMs follow `pipes`.
enum class Resource : std::uint8_t { host_link, issue, l1, crossbar, l2, dram, pipes };
constexpr int kResourceCount = static_cast<int>(Resource::pipes) + kPipeCount;

/// A piece of a stream's work, as it would run alone. Times are in microseconds.
struct Task {
  /// Each kind has a room of its own: the SMs, or a copy engine. A marker needs none.
  enum class Kind : std::uint8_t { marker, kernel, to_device, from_device, on_device };

  Kind kind = Kind::marker;
  std::string name;
  double latency = 0;         ///< Before it needs anything.
  double duration = 0;        ///< After that.
  double saved_in_graph = 0;  ///< The part of the latency that a graph does without.
  /// It runs in waves: `slots` of its blocks fill the room.
  std::uint64_t blocks = 1, slots = 1;
  /// The share of each resource that it uses.
  std::array<float, kResourceCount> load{};
  int stream = 0;
  int priority = 0;          ///< The lower gets room first.
  std::uint64_t bytes = 0;   ///< Of a copy or a fill.
  std::uint64_t launch = 0;  ///< A kernel's number.

  float& load_of(Resource resource) { return load[static_cast<int>(resource)]; }
};

/// The host's clock, and when each task runs. Blocks take room in the order of their tasks'
/// priority and readiness. Those that then run at once share each resource fairly, and slow down as
/// far as the scarcest makes them.
class Timeline {
 public:
  using Id = std::size_t;
  struct Entry {
    Task task;
    double queued = 0, start = 0, end = 0;  ///< `start` is when its first block got room.
    bool done = false;
    int awaited = 0;
    std::vector<Id> followers;
  };

  double host_time() const { return host_; }
  void spend(double microseconds) { host_ += microseconds; }

  /// Queues it at the host's time, to begin when all of `after` are done.
  Id add(Task task, std::span<const Id> after);
  /// Whether they are done at the host's time.
  bool are_done(std::span<const Id> tasks);
  /// Moves the host's clock to their end, but not past `limit`. Returns whether it moved.
  bool wait(std::span<const Id> tasks, double limit = 1e300);
  /// The same for every task.
  bool wait_for_all();

  const std::deque<Entry>& entries() const { return entries_; }

 private:
  struct Ready {
    Id id;
    double from;  ///< The end of its latency.
    std::uint64_t waiting, unfinished;
  };
  /// Blocks of one task that began together.
  struct Batch {
    Id id;
    std::uint64_t blocks;
    double left, speed = 1;
  };

  void make_ready(Id id);
  /// Runs until the next change, or until `limit`.
  void step(double limit);
  void run_until(double time);
  void dispatch();
  void set_speeds();
  void retire();

  double host_ = 0, now_ = 0;
  std::size_t finished_ = 0;
  std::deque<Entry> entries_;
  std::vector<Ready> ready_;
  std::vector<Batch> batches_;
};

}  // namespace hgemmsim::cuda
