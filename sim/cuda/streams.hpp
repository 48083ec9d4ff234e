#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/cuda/command_processor.hpp"
#include "sim/cuda/host_hazards.hpp"

namespace hgemmsim::cuda {

struct Stream;

/// A stream capture that has begun.
struct Recording {
  Graph graph;
  Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::global;
  Word thread = 0;
  Handle id = 0;
  bool is_spoilt = false, is_over = false;
};

/// A place in a stream: what must be done before it is reached. While a capture is on, these are
/// nodes of its graph instead of tasks.
struct Position {
  std::vector<Timeline::Id> tasks;
  std::shared_ptr<Recording> recording;
  std::vector<std::size_t> nodes;

  bool is_captured() const { return recording != nullptr && !recording->is_over; }
};

struct Stream {
  int number = 0;  ///< 0 is the legacy default stream.
  bool blocks = true;
  int priority = 0;
  Position end;
};

struct Event {
  unsigned flags = 0;
  Position position;
};

struct GraphInstance {
  Graph graph;
  std::vector<Timeline::Id> last_launch;
  /// Whether a launch first frees the allocations that the launch before it left.
  bool frees_on_launch = false;
  std::shared_ptr<void> token = std::make_shared<int>();  ///< For Graph::instance.
};

/// CUDA's rules of order. Work is carried out as it is queued, which is one of the orders that the
/// rules allow; the timeline then finds when it would have run.
class Streams {
 public:
  static constexpr unsigned kUntimedEvent = 2;

  Streams(const HostConfig& host, CommandProcessor& command_processor, HostHazards& hazards)
      : host_(host), command_processor_(command_processor), hazards_(hazards) {}

  Stream& legacy() { return legacy_; }
  /// It lasts until destroy() or reset().
  Stream& create(bool blocks, int priority);
  void destroy(Stream& stream);
  void reset();

  /// Returns whether it was queued rather than captured.
  bool submit(Stream& stream, Work work);
  void launch(Stream& stream, GraphInstance& instance);
  void record(Event& event, Stream& stream);
  void wait_for(Stream& stream, const Event& event);
  /// The host's own time.
  void spend(double microseconds) { timeline_.spend(microseconds); }

  /// What the host waits for, or asks about.
  std::vector<Timeline::Id> pending(Stream& stream);
  static std::vector<Timeline::Id> pending(const Event& event);
  void synchronise(std::span<const Timeline::Id> tasks);
  void synchronise_all();
  /// The same, even during a capture.
  void await_idle();
  bool query(std::span<const Timeline::Id> tasks);
  double elapsed_us(const Event& start, const Event& stop);
  /// A kernel's fault, once the host has waited for the GPU or found it done.
  Error noticed_fault() const { return noticed_; }
  /// Lets all work end, once the process has.
  ProcessRecord conclude();

  /// Whether a capture keeps the legacy stream from being used.
  bool captures_blocking_stream() const;
  void begin_capture(Stream& stream, CaptureMode mode, Word thread);
  static Graph end_capture(Stream& stream, Word thread);
  /// Fails a call such as cudaMalloc, if a capture forbids it to this thread in this mode.
  void refuse_during_capture(Word thread, CaptureMode mode);

 private:
  std::vector<Timeline::Id> predecessors(Stream& stream);
  /// Carries out work that follows these tasks, and returns what it takes in this stream.
  Task perform(const Work& work, const Stream& stream, std::span<const Timeline::Id> after);
  Timeline::Id add_to_timeline(Task task, std::span<const Timeline::Id> after);
  void add_task(Stream& stream, Task task, std::span<const Timeline::Id> after);
  void notice_end(bool waited);

  const HostConfig& host_;
  CommandProcessor& command_processor_;
  HostHazards& hazards_;
  Timeline timeline_;
  Stream legacy_;
  std::map<int, Stream> streams_;
  std::vector<Timeline::Id> orphans_;  ///< The ends of blocking streams that were destroyed.
  int created_ = 0;
  Handle recordings_ = 0;
  double poll_us_ = 0;
  Error noticed_ = Error::none;
};

}  // namespace hgemmsim::cuda
