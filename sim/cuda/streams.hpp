#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/cuda/work_queue.hpp"

namespace hgemmsim::cuda {

struct Stream;

/// A stream capture in progress.
struct StreamCapture {
  Graph graph;
  Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::global;
  Word thread = 0;
  Handle id = 0;
  bool is_invalidated = false, is_over = false;
};

/// A position in a stream: the tasks that must finish before it is reached. During a capture, these
/// are nodes of the captured graph instead.
struct Position {
  std::vector<Timeline::Id> tasks;
  std::shared_ptr<StreamCapture> recording;
  std::vector<std::size_t> nodes;

  bool is_captured() const { return recording != nullptr && !recording->is_over; }
};

struct Stream {
  int number = 0;  ///< 0 is the legacy default stream.
  bool blocks = true;
  int priority = 0;
  int gpu = 0;
  Position end;
};

struct Event {
  unsigned flags = 0;
  int gpu = 0;
  Position position;
};

struct GraphInstance {
  Graph graph;
  std::vector<Timeline::Id> last_launch;
  /// Whether a launch first frees the allocations that the launch before it left.
  bool frees_on_launch = false;
  std::shared_ptr<void> token = std::make_shared<int>();  ///< For Graph::instance.
};

/// CUDA's ordering rules for streams, events and graphs. The WorkQueue executes the work in one of
/// the legal orders, and the Timeline then computes when it would have run.
class Streams {
 public:
  static constexpr unsigned kUntimedEvent = 2;

  Streams(const ExecOptions& options, Timeline& timeline, CommandProcessor& command_processor,
          HostHazards& hazards, Client& client, AddressSpace& memory);

  Stream& legacy(int gpu) { return gpus_[gpu].legacy; }
  /// Creates a stream, which is valid until destroy() or reset().
  Stream& create(bool blocks, int priority, int gpu);
  void destroy(Stream& stream);
  /// Waits for all work, and destroys this GPU's streams.
  void reset(int gpu);

  /// Submits work to a stream. Returns true if it was queued, and false if it was captured.
  bool submit(Stream& stream, Work work);
  void launch(Stream& stream, GraphInstance& instance);
  void record(Event& event, Stream& stream);
  void wait_for(Stream& stream, const Event& event);
  /// Makes `stream` wait for all that work in `other` would follow now.
  void order_after(Stream& stream, Stream& other);
  /// Charges the host for the managed pages that its code has taken from the GPUs. A page that it
  /// may use was left by work that it has waited for, so that is done before its first call after a
  /// wait.
  void serve_host_faults_after_wait() {
    if (std::exchange(has_waited_, false)) serve_host_faults();
  }
  /// Advances the host's clock by the time of its own work.
  void spend(double microseconds) { timeline_.spend(microseconds); }

  /// Executes the held work that the program has released since its last call.
  void advance() { queue_.advance(); }
  /// Executes all held work, as before memory is freed.
  void finish_held_work() { queue_.finish_all(); }
  /// Whether work that is queued in the stream now would be held.
  bool is_held(Stream& stream) {
    return queue_.holds_work() && queue_.holds_any(predecessors(stream));
  }
  GpuStatus status() const;

  /// The tasks that a synchronisation or a query by the host refers to.
  std::vector<Timeline::Id> pending(Stream& stream);
  static std::vector<Timeline::Id> pending(const Event& event);
  void synchronise(std::span<const Timeline::Id> tasks);
  /// These two are for calls that do nothing else, and may throw RepeatCall.
  void synchronise_only(std::span<const Timeline::Id> tasks);
  void synchronise_all(int gpu);
  /// Waits for every stream, even during a capture.
  void await_idle();
  bool query(std::span<const Timeline::Id> tasks);
  double elapsed_us(const Event& start, const Event& stop);
  /// A kernel's fault. It is visible once the host has synchronised with the GPU, or found it idle.
  Error noticed_fault() const { return noticed_; }
  /// Runs the remaining work to its end, after the process has exited.
  ProcessRecord conclude();

  /// Whether a capture keeps the legacy stream from being used.
  bool captures_blocking_stream(int gpu) const;
  void begin_capture(Stream& stream, CaptureMode mode, Word thread);
  static Graph end_capture(Stream& stream, Word thread);
  /// Fails a call such as cudaMalloc, if a capture forbids it to this thread in this mode.
  void refuse_during_capture(Word thread, CaptureMode mode);

 private:
  std::vector<Timeline::Id> predecessors(Stream& stream);
  void add_task(Stream& stream, Task task, std::span<const Timeline::Id> after);
  void notice_end(bool waited);
  void serve_host_faults();

  struct Gpu {
    Stream legacy;
    /// The last tasks of destroyed streams: of the blocking ones, and of the others.
    std::vector<Timeline::Id> left_blocking, left_free;
  };

  const HostConfig& host_;
  CommandProcessor& command_processor_;
  HostHazards& hazards_;
  AddressSpace& memory_;
  Timeline& timeline_;
  WorkQueue queue_;
  std::uint64_t awaited_kernels_ = 0;
  std::vector<Gpu> gpus_;
  std::map<int, Stream> streams_;
  bool has_waited_ = false;
  int created_ = 0;
  Handle recordings_ = 0;
  double poll_us_ = 0;
  Error noticed_ = Error::none;
};

}  // namespace hgemmsim::cuda
