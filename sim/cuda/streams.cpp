#include "sim/cuda/streams.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "sim/streams/task_costs.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr double kMicrosecondsPerNanosecond = 1e-3;

template <class T>
void add_missing(std::vector<T>& to, const std::vector<T>& more) {
  for (const T& one : more) {
    if (std::ranges::count(to, one) == 0) to.push_back(one);
  }
}

[[noreturn]] void invalidate_capture(StreamCapture& recording, Error error) {
  recording.is_invalidated = true;
  throw Failure{error};
}

/// Whether the position belongs to a capture. Fails if that capture has been invalidated.
bool is_recording(const Position& position) {
  if (!position.is_captured()) return false;
  require(!position.recording->is_invalidated, Error::stream_capture_invalidated);
  return true;
}

bool all_lead_to(const Graph& graph, const std::vector<std::size_t>& ends) {
  std::vector<bool> leads(graph.nodes.size());
  for (const std::size_t end : ends) leads[end] = true;
  for (std::size_t node = leads.size(); node-- > 0;) {
    if (!leads[node]) return false;
    for (const std::size_t earlier : graph.nodes[node].after) leads[earlier] = true;
  }
  return true;
}

int priority_of(const Work& work, const Stream& stream) {
  const auto* kernel = std::get_if<KernelWork>(&work);
  return kernel != nullptr ? kernel->priority.value_or(stream.priority) : 0;
}

}  // namespace

Streams::Streams(const ExecOptions& options, Timeline& timeline,
                 CommandProcessor& command_processor, HostHazards& hazards, Client& client,
                 AddressSpace& memory)
    : host_(options.gpu.host),
      command_processor_(command_processor),
      hazards_(hazards),
      memory_(memory),
      timeline_(timeline),
      queue_(command_processor, hazards, timeline, client, memory),
      gpus_(options.gpus) {
  for (int gpu = 0; gpu < options.gpus; ++gpu) legacy(gpu).gpu = gpu;
}

Stream& Streams::create(bool blocks, int priority, int gpu) {
  ++created_;
  return streams_[created_] = {created_, blocks, priority, gpu};
}

void Streams::destroy(Stream& stream) {
  if (stream.end.is_captured()) {
    stream.end.recording->is_invalidated = true;
    stream.end.recording->is_over = stream.end.recording->origin == &stream;
  }
  // A destroyed stream's work continues, and the default stream still waits for it.
  std::vector<Timeline::Id>& left =
      stream.blocks ? gpus_[stream.gpu].left_blocking : gpus_[stream.gpu].left_free;
  std::erase_if(left, [&](Timeline::Id id) { return timeline_.entries()[id].done; });
  add_missing(left, stream.end.tasks);
  streams_.erase(stream.number);
}

void Streams::reset(int gpu) {
  queue_.finish_all();
  timeline_.wait_for_all();
  hazards_.complete_all();
  command_processor_.flush_prints();
  std::erase_if(streams_, [&](const auto& entry) { return entry.second.gpu == gpu; });
  command_processor_.reset();
  noticed_ = Error::none;
}

std::vector<Timeline::Id> Streams::predecessors(Stream& stream) {
  std::vector<Timeline::Id> tasks = stream.end.tasks;
  Gpu& gpu = gpus_[stream.gpu];
  if (&stream != &gpu.legacy) {
    if (stream.blocks) add_missing(tasks, gpu.legacy.end.tasks);
    return tasks;
  }
  for (auto& [number, other] : streams_) {
    if (!other.blocks || other.gpu != stream.gpu) continue;
    if (other.end.is_captured())
      invalidate_capture(*other.end.recording, Error::stream_capture_implicit);
    add_missing(tasks, other.end.tasks);
  }
  std::erase_if(gpu.left_blocking, [&](Timeline::Id id) { return timeline_.entries()[id].done; });
  add_missing(tasks, gpu.left_blocking);
  return tasks;
}

void Streams::add_task(Stream& stream, Task task, std::span<const Timeline::Id> after) {
  task.stream = stream.number;
  task.gpu = task.stream_gpu = stream.gpu;
  stream.end.tasks = {queue_.add_marker(std::move(task), after)};
  poll_us_ = 0;
}

bool Streams::submit(Stream& stream, Work work) {
  if (Position& end = stream.end; is_recording(end)) {
    if (auto* kernel = std::get_if<KernelWork>(&work)) {
      kernel->priority = priority_of(work, stream);
      kernel->gpu = stream.gpu;
    }
    std::vector<Graph::Node>& nodes = end.recording->graph.nodes;
    nodes.push_back({std::move(work), end.nodes});
    end.nodes = {nodes.size() - 1};
    return false;
  }
  serve_host_faults();
  const std::vector<Timeline::Id> after = predecessors(stream);
  const bool is_copy =
      !std::holds_alternative<KernelWork>(work) && !std::holds_alternative<ValueWork>(work);
  const double call_us = host_call_us(host_, is_copy);
  stream.end.tasks = {queue_.add(
      work, {stream.number, stream.gpu, priority_of(work, stream), false, call_us}, after)};
  poll_us_ = 0;
  return true;
}

void Streams::launch(Stream& stream, GraphInstance& instance) {
  if (is_recording(stream.end))
    invalidate_capture(*stream.end.recording, Error::stream_capture_unsupported);
  serve_host_faults();
  std::vector<Timeline::Id> before = predecessors(stream);
  add_missing(before, instance.last_launch);
  spend(host_call_us(host_, false));
  add_task(stream, {}, before);
  const std::vector<Graph::Node>& nodes = instance.graph.nodes;
  std::vector<Timeline::Id> tasks(nodes.size() + 1, stream.end.tasks[0]);
  for (const std::size_t index : instance.graph.order()) {
    std::vector<Timeline::Id> after = {tasks.back()};
    for (const std::size_t earlier : nodes[index].after) after.push_back(tasks[earlier]);
    const Work& work = nodes[index].work;
    tasks[index] =
        queue_.add(work, {stream.number, stream.gpu, priority_of(work, stream), true}, after);
  }
  add_task(stream, {}, tasks);
  instance.last_launch = stream.end.tasks;
}

void Streams::record(Event& event, Stream& stream) {
  if (event.gpu != stream.gpu)
    throw Failure{Error::invalid_resource_handle,
                  "the event and the stream belong to different GPUs"};
  if (is_recording(stream.end)) {
    event.position = {{}, stream.end.recording, stream.end.nodes};
    return;
  }
  serve_host_faults();
  const std::vector<Timeline::Id> after = predecessors(stream);
  const bool is_timed = (event.flags & kUntimedEvent) == 0;
  const double time = host_.event_ns * kMicrosecondsPerNanosecond;
  spend(time);
  add_task(stream, is_timed ? Task{.name = "Event", .latency = time} : Task{}, after);
  event.position = {stream.end.tasks};
}

void Streams::wait_for(Stream& stream, const Event& event) {
  Position& end = stream.end;
  const Position& awaited = event.position;
  if (!is_recording(awaited)) {
    require(awaited.recording == nullptr);
    if (is_recording(end) && !awaited.tasks.empty())
      invalidate_capture(*end.recording, Error::stream_capture_isolation);
    add_missing(end.tasks, awaited.tasks);
    return;
  }
  if (&stream == &legacy(stream.gpu))
    invalidate_capture(*awaited.recording, Error::stream_capture_implicit);
  if (!end.is_captured()) end = {end.tasks, awaited.recording};
  if (end.recording != awaited.recording)
    invalidate_capture(*end.recording, Error::stream_capture_merge);
  add_missing(end.nodes, awaited.nodes);
}

void Streams::order_after(Stream& stream, Stream& other) {
  add_missing(stream.end.tasks, predecessors(other));
}

void Streams::serve_host_faults() {
  if (!memory_.paging().is_used()) return;
  Task task = memory_.paging().serve_host(memory_.take_touched_pages());
  if (task.faults == 0) return;
  task.stream = kHostStream;
  timeline_.wait(std::array{timeline_.add(std::move(task), {})});
}

std::vector<Timeline::Id> Streams::pending(Stream& stream) {
  if (stream.end.is_captured())
    invalidate_capture(*stream.end.recording, Error::stream_capture_unsupported);
  return predecessors(stream);
}

std::vector<Timeline::Id> Streams::pending(const Event& event) {
  if (event.position.is_captured())
    invalidate_capture(*event.position.recording, Error::captured_event);
  require(event.position.recording == nullptr);
  return event.position.tasks;
}

void Streams::synchronise(std::span<const Timeline::Id> tasks) {
  queue_.finish(tasks);
  hazards_.complete(tasks);
  notice_end(timeline_.wait(tasks));
}

void Streams::synchronise_only(std::span<const Timeline::Id> tasks) {
  queue_.finish(tasks, true);
  synchronise(tasks);
}

void Streams::await_idle() {
  queue_.finish_all();
  hazards_.complete_all();
  notice_end(timeline_.wait_for_all());
}

void Streams::synchronise_all(int gpu) {
  std::vector<Timeline::Id> tasks = gpus_[gpu].left_free;
  for (auto& [number, stream] : streams_) {
    if (stream.gpu == gpu) add_missing(tasks, pending(stream));
  }
  if (gpus_.size() > 1) {
    add_missing(tasks, pending(legacy(gpu)));
    return synchronise_only(tasks);
  }
  queue_.finish_all(true);
  await_idle();
}

GpuStatus Streams::status() const {
  return {.host_ns =
              static_cast<Word>(std::llround(timeline_.host_time() / kMicrosecondsPerNanosecond)),
          .kernels = queue_.kernels(),
          .awaited_kernels = awaited_kernels_,
          .holds_work = queue_.holds_work() ? 1U : 0U};
}

ProcessRecord Streams::conclude() {
  try {
    queue_.finish_all();
  } catch (const Disconnected&) {
    spdlog::warn("the program ended while work was still waiting for it");
    queue_.abandon();
  }
  timeline_.wait_for_all();
  return {timeline_.host_time(), timeline_.take_new_entries()};
}

bool Streams::query(std::span<const Timeline::Id> tasks) {
  // How often the host asks about held work depends on real time, so it takes no simulated time.
  if (queue_.holds_any(tasks)) return false;
  if (timeline_.are_done(tasks)) {
    hazards_.complete(tasks);
    notice_end(false);
    return true;
  }
  // Advance the host's clock further, so that a polling loop does not need a call per microsecond.
  constexpr double kFirstPollUs = 0.25;
  poll_us_ = std::max(kFirstPollUs, 1.25 * poll_us_);
  timeline_.wait(tasks, timeline_.host_time() + poll_us_);
  return false;
}

void Streams::notice_end(bool waited) {
  if (waited) spend(host_.wake_ns * kMicrosecondsPerNanosecond);
  awaited_kernels_ = queue_.kernels();
  has_waited_ = true;
  command_processor_.flush_prints();
  noticed_ = command_processor_.fault();
  require(noticed_ == Error::none, noticed_);
}

double Streams::elapsed_us(const Event& start, const Event& stop) {
  if (start.gpu != stop.gpu)
    throw Failure{Error::invalid_resource_handle, "the events belong to different GPUs"};
  std::vector<Timeline::Id> tasks;
  for (const Event* event : {&start, &stop}) {
    require((event->flags & kUntimedEvent) == 0 && !pending(*event).empty(),
            Error::invalid_resource_handle);
    tasks.push_back(event->position.tasks[0]);
  }
  require(query(tasks), Error::not_ready);
  return timeline_.entries()[tasks[1]].end - timeline_.entries()[tasks[0]].end;
}

bool Streams::captures_blocking_stream(int gpu) const {
  return std::ranges::any_of(streams_, [&](const auto& entry) {
    return entry.second.gpu == gpu && entry.second.blocks && entry.second.end.is_captured();
  });
}

void Streams::begin_capture(Stream& stream, CaptureMode mode, Word thread) {
  require(mode >= CaptureMode::global && mode <= CaptureMode::relaxed);
  require(&stream != &legacy(stream.gpu), Error::stream_capture_unsupported);
  require(!stream.end.is_captured(), Error::illegal_state);
  stream.end = {stream.end.tasks, std::make_shared<StreamCapture>(
                                      StreamCapture{{}, &stream, mode, thread, ++recordings_})};
}

Graph Streams::end_capture(Stream& stream, Word thread) {
  require(stream.end.is_captured(), Error::illegal_state);
  StreamCapture& recording = *stream.end.recording;
  if (recording.origin != &stream) invalidate_capture(recording, Error::stream_capture_unmatched);
  require(recording.mode == CaptureMode::relaxed || recording.thread == thread,
          Error::stream_capture_wrong_thread);
  recording.is_over = true;
  require(!recording.is_invalidated, Error::stream_capture_invalidated);
  require(all_lead_to(recording.graph, stream.end.nodes), Error::stream_capture_unjoined);
  return std::move(recording.graph);
}

void Streams::refuse_during_capture(Word thread, CaptureMode mode) {
  if (mode == CaptureMode::relaxed) return;
  for (auto& [number, stream] : streams_) {
    if (!stream.end.is_captured()) continue;
    StreamCapture& recording = *stream.end.recording;
    if (recording.thread == thread ? recording.mode != CaptureMode::relaxed
                                   : mode == CaptureMode::global && recording.mode == mode)
      invalidate_capture(recording, Error::stream_capture_unsupported);
  }
}

}  // namespace hgemmsim::cuda
