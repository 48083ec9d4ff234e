#include "sim/cuda/work_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hgemmsim::cuda {
namespace {

/// Real seconds after which a suspended kernel spins on although no flag has changed: its loop may
/// end by itself, and the program may be waiting for that.
constexpr double kKernelPatienceSeconds = 2;
/// Real seconds for which a synchronisation lets other threads end a wait for a value.
constexpr double kValuePatienceSeconds = 30;

}  // namespace

Timeline::Id WorkQueue::add(const Work& work, const Placement& placement, Ids after) {
  std::unique_ptr<PollingKernel> kernel;
  std::optional<Task> task;
  if (!holds_any(after)) {
    hazards_.before_work(work, after);
    task = attempt(work, placement, kernel);
  }
  kernels_ += std::holds_alternative<KernelWork>(work) ? 1 : 0;
  timeline_.spend(placement.call_us);
  const Timeline::Id id = task ? timeline_.add(std::move(*task), after) : timeline_.hold(after);
  hazards_.add_task(id, after);
  if (task) {
    hazards_.after_work(work, id);
    return id;
  }
  held_[id] = {work, placement, {after.begin(), after.end()}, std::nullopt, std::move(kernel)};
  auto* copy = std::get_if<CopyWork>(&held_[id].work);
  if (copy != nullptr && !placement.is_in_graph && !stage(*copy)) finish({&id, 1});
  return id;
}

bool WorkQueue::stage(CopyWork& copy) {
  constexpr std::uint64_t kLargestStagedCopy = 64 << 10;  // CUDA's limit for an asynchronous one.
  if (residence_of(copy.from.address, memory_) != Residence::pageable) return true;
  if (copy.bytes() != copy.width || copy.width > kLargestStagedCopy ||
      residence_of(copy.to.address, memory_) != Residence::device)
    return false;
  auto bytes = std::make_shared<std::vector<std::byte>>(copy.width);
  memory_.read(copy.from.address, *bytes);
  copy.staged = std::move(bytes);
  return true;
}

Timeline::Id WorkQueue::add_marker(Task task, Ids after) {
  const bool is_held = holds_any(after);
  const Timeline::Id id = is_held ? timeline_.hold(after) : timeline_.add(task, after);
  hazards_.add_task(id, after);
  if (is_held) held_[id] = {.after = {after.begin(), after.end()}, .marker = std::move(task)};
  return id;
}

bool WorkQueue::holds_any(Ids tasks) const {
  return std::ranges::any_of(tasks, [&](Timeline::Id id) { return held_.contains(id); });
}

std::optional<Task> WorkQueue::attempt(const Work& work, const Placement& placement,
                                       std::unique_ptr<PollingKernel>& kernel) {
  const bool is_running = command_processor_.fault() == Error::none;
  const auto* value = std::get_if<ValueWork>(&work);
  if (is_running && value != nullptr) {
    if (memory_.find(value->address) == nullptr)
      throw Failure{Error::invalid_value, "the address of the value lies in no allocation"};
    if (!value->lets_pass(memory_.read_word(value->address, value->bytes))) return std::nullopt;
  }
  const auto* launch = std::get_if<KernelWork>(&work);
  const bool polls = is_running && launch != nullptr &&
                     (kernel != nullptr || may_poll(launch->function->program()));
  if (polls && kernel == nullptr) kernel = command_processor_.prepare(*launch, placement.gpu);
  std::optional<Task> task =
      polls ? kernel->resume() : command_processor_.perform(work, placement.gpu);
  if (!task) return std::nullopt;
  task->priority = placement.priority;
  task->stream = placement.stream;
  task->stream_gpu = placement.gpu;
  if (task->kind == Task::Kind::marker) task->gpu = placement.gpu;
  if (placement.is_in_graph) task->latency -= task->saved_in_graph;
  return task;
}

bool WorkQueue::attempt_held(Timeline::Id id) {
  Held& held = held_.at(id);
  std::optional<Task> task = held.marker;
  // The host runs alongside held work, so a change to its memory cannot be put down to a kernel.
  if (!std::holds_alternative<KernelWork>(held.work)) hazards_.before_work(held.work, held.after);
  try {
    if (!task) task = attempt(held.work, held.placement, held.kernel);
  } catch (const Failure& failure) {
    command_processor_.fail(failure.error,
                            fmt::format("work that was queued behind a wait fails with {}: {}",
                                        find_error(failure.error)->runtime, failure.why));
    task.emplace();
  }
  if (!task) {
    if (held.kernel != nullptr) held.suspension = {};
    return held.kernel != nullptr;
  }
  timeline_.release(id, std::move(*task));
  held_.erase(id);
  stuck_since_.reset();
  return true;
}

bool WorkQueue::advance() {
  bool has_advanced = false;
  // Work may release work that was queued before it, in another stream.
  for (std::size_t before = 0; std::exchange(before, held_.size()) != held_.size();) {
    for (auto next = held_.begin(); next != held_.end();) {
      auto& [id, held] = *next++;
      if (holds_any(held.after)) continue;
      if (held.kernel == nullptr || command_processor_.fault() != Error::none ||
          held.suspension.seconds() > kKernelPatienceSeconds || held.kernel->is_released())
        has_advanced |= attempt_held(id);
    }
  }
  return has_advanced;
}

bool WorkQueue::resume_stuck_kernels(Helpers helpers) {
  bool has_resumed = false;
  for (auto next = held_.begin(); next != held_.end();) {
    auto& [id, held] = *next++;
    if (held.kernel != nullptr && !can_release(helpers, held.kernel->awaits_host_memory()))
      has_resumed |= attempt_held(id);
  }
  return has_resumed;
}

void WorkQueue::fail_stuck_wait(Helpers helpers) {
  const ValueWork* stuck = nullptr;
  for (const auto& [id, held] : held_) {
    if (held.kernel != nullptr) return;
    const auto* value = std::get_if<ValueWork>(&held.work);
    if (value == nullptr || holds_any(held.after)) continue;
    if (can_release(helpers, memory_.find(value->address)->kind != Allocation::Kind::device))
      return;
    if (stuck == nullptr) stuck = value;
  }
  if (stuck == nullptr) return;
  const Allocation& allocation = *memory_.find(stuck->address);
  command_processor_.fail(
      Error::launch_timeout,
      fmt::format("a stream hangs: it waits for a value at byte {} of {}, which holds {}, and the "
                  "host waits for the stream",
                  stuck->address - allocation.address, allocation.name,
                  memory_.read_word(stuck->address, stuck->bytes)));
}

void WorkQueue::finish(Ids tasks, bool may_repeat_call) {
  constexpr double kSecondsBetweenLooks = 1e-3;
  while (holds_any(tasks)) {
    // The threads are counted first, since one may set a flag and then end.
    const Helpers helpers = !client_.has_other_threads() ? Helpers::none
                            : may_repeat_call            ? Helpers::with_calls
                                                         : Helpers::without_calls;
    if (advance() || resume_stuck_kernels(helpers)) continue;
    if (!stuck_since_) stuck_since_.emplace();
    fail_stuck_wait(stuck_since_->seconds() < kValuePatienceSeconds ? helpers : Helpers::none);
    if (helpers == Helpers::with_calls) throw RepeatCall{};
    sleep_for_seconds(kSecondsBetweenLooks);
  }
}

void WorkQueue::finish_all(bool may_repeat_call) {
  std::vector<Timeline::Id> tasks;
  tasks.reserve(held_.size());
  for (const auto& [id, held] : held_) tasks.push_back(id);
  finish(tasks, may_repeat_call);
}

}  // namespace hgemmsim::cuda
