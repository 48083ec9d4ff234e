#include "sim/streams/engines.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "sim/base/numbers.hpp"

namespace hgemmsim::cuda {
namespace {

/// The tolerance that keeps rounding errors from prolonging a task or blocking a block.
constexpr double kSlack = 1e-9;

double waves_of(const Task& task) { return divide_up(task.blocks, task.slots); }

/// What leaves one GPU enters its peer. A copy also loads the peer's DRAM and its link to the host.
/// A kernel is taken to read equally from its peers.
double load_on(const Task& task, int gpu, int resource) {
  using enum Resource;
  const auto load = [&](Resource which) { return task.load[static_cast<int>(which)]; };
  const auto which = static_cast<Resource>(resource);
  if (gpu == task.gpu) return load(which) * (which >= issue ? task.engine_share : 1);
  if (which == peer_out && (task.accessed_peers >> gpu & 1) != 0)
    return load(peer_in) / std::popcount(task.accessed_peers);
  if (gpu != task.peer || which == peer_out) return 0;
  return load(which == peer_in ? peer_out : which);
}

/// A task's load is its average over all waves, of which the last may be part full.
double demand(const Task& task, std::uint64_t blocks, double load) {
  return blocks *
         std::min(load * waves_of(task) / task.blocks, 1.0 / std::min(task.blocks, task.slots));
}

/// Max-min fairness: the largest share that any demand gets when smaller demands are met first.
double fair_share(std::vector<double> demands) {
  std::ranges::sort(demands);
  double left = 1 + kSlack;
  for (std::size_t i = 0; i < demands.size(); left -= demands[i++]) {
    const double even = left / (demands.size() - i);
    if (demands[i] > even) return even;
  }
  return kNoLimit;
}

}  // namespace

void Engines::limit_power(const GpuConfig& gpu) {
  while (std::ssize(governors_) < gpus_) governors_.emplace_back(gpu);
}

Engines::Id Engines::hold(std::span<const Id> after, int process) {
  const Id id = entries_.size();
  Entry& entry =
      entries_.emplace_back(Entry{.task = {.process = process}, .queued = now_, .awaited = 1});
  for (const Id earlier : after) {
    if (entries_[earlier].done) continue;
    entries_[earlier].followers.push_back(id);
    ++entry.awaited;
  }
  return id;
}

void Engines::release(Id id, Task task) {
  task.process = task_of(id).process;
  entries_[id].task = std::move(task);
  if (--entries_[id].awaited == 0) make_ready(id);
}

bool Engines::has_work_of(int process) const {
  return std::ranges::any_of(
      ready_, [&](const Ready& ready) { return task_of(ready.id).process == process; });
}

bool Engines::may_run(const Task& task) const {
  return slicers_.empty() || task.kind != Task::Kind::kernel ||
         slicers_[task.gpu].lets_run(task.process, now_);
}

void Engines::make_ready(Id id) {
  Entry& entry = entries_[id];
  Task& task = entry.task;
  if (!task.prelude.empty()) {
    Task first = std::move(task.prelude.front());
    task.prelude.erase(task.prelude.begin());
    std::tie(first.stream, first.stream_gpu, first.process) =
        std::tie(task.stream, task.stream_gpu, task.process);
    entry.awaited = 1;
    entries_.push_back({.task = std::move(first), .queued = entry.queued, .followers = {id}});
    return make_ready(entries_.size() - 1);
  }
  const auto before_lower = std::ranges::find_if(
      ready_, [&](const Ready& other) { return task_of(other.id).priority > task.priority; });
  ready_.insert(before_lower, {id, now_ + task.latency, task.blocks, task.blocks});
}

void Engines::run_until(double time) {
  // The last step has zero length, and ends the tasks of zero duration.
  for (std::size_t changes = 1; now_ < time || changes != 0;) {
    const std::size_t before = finished_;
    step(time);
    changes = finished_ - before;
  }
}

void Engines::step(double limit) {
  switch_contexts();
  dispatch();
  set_shares();
  double next = limit;
  for (const TimeSlicer& slicer : slicers_) next = std::min(next, slicer.next_change(now_));
  for (Batch& batch : batches_) {
    batch.speed = batch.share;
    if (governors_.empty()) continue;
    const ClockGovernor& governor = governors_[task_of(batch.id).gpu];
    batch.speed *= task_of(batch.id).power.speed(governor.max_mhz());
    next = std::min(next, governor.interval_ends());
  }
  for (const Ready& ready : ready_) {
    if (ready.from > now_) next = std::min(next, ready.from);
  }
  const auto end_of = [&](const Batch& batch) {
    return batch.speed > 0 ? now_ + batch.left / batch.speed : kNoLimit;
  };
  for (const Batch& batch : batches_) next = std::min(next, end_of(batch));
  for (Batch& batch : batches_)
    batch.left = end_of(batch) <= next + kSlack ? 0 : batch.left - (next - now_) * batch.speed;
  if (!governors_.empty()) note_power(next);
  now_ = next;
  retire();
}

void Engines::switch_contexts() {
  for (int gpu = 0; gpu < std::ssize(slicers_); ++gpu) {
    std::set<int> wanting;
    for (const Ready& ready : ready_) {
      const Task& task = task_of(ready.id);
      if (task.kind == Task::Kind::kernel && task.gpu == gpu) wanting.insert(task.process);
    }
    const std::optional<double> ends = slicers_[gpu].update(now_, wanting);
    if (!ends) continue;
    const Task record{.kind = Task::Kind::context_switch,
                      .name = "Context switch",
                      .gpu = gpu,
                      .stream_gpu = gpu,
                      .process = slicers_[gpu].owner()};
    entries_.push_back({.task = record, .queued = now_, .start = now_, .end = *ends, .done = true});
  }
}

void Engines::note_power(double time) {
  for (const Batch& batch : batches_) {
    const Task& task = task_of(batch.id);
    const double of_mean_wave = batch.blocks * waves_of(task) / task.blocks;
    governors_[task.gpu].add(task.power, (time - now_) * batch.share * of_mean_wave);
  }
  for (ClockGovernor& governor : governors_) governor.advance(time);
}

void Engines::dispatch() {
  // The shares of each engine that are taken: by all processes, and by each.
  constexpr int kAll = -1;
  std::map<std::tuple<int, Task::Kind, int, int>, double> taken;
  const auto taken_by = [&](const Task& task, int process) -> double& {
    return taken[{task.gpu, task.kind, task.peer, process}];
  };
  const auto take = [&](const Task& task, std::uint64_t blocks) {
    for (const int process : {kAll, task.process})
      taken_by(task, process) += task.engine_share * blocks / task.slots;
  };
  for (const Batch& batch : batches_) {
    if (may_run(task_of(batch.id))) take(task_of(batch.id), batch.blocks);
  }
  for (Ready& ready : ready_) {
    Entry& entry = entries_[ready.id];
    const Task& task = entry.task;
    if (ready.from > now_ || ready.waiting == 0 || !may_run(task)) continue;
    const double of_engine = 1 - taken_by(task, kAll);
    const double of_cap = task.engine_share - taken_by(task, task.process);
    const double free_share = task.kind == Task::Kind::marker
                                  ? 1
                                  : std::max(0.0, std::min(of_engine, of_cap)) / task.engine_share;
    const auto blocks = std::min<std::uint64_t>(ready.waiting, (free_share + kSlack) * task.slots);
    if (blocks != 0) {
      if (ready.waiting == task.blocks) entry.start = now_;
      batches_.push_back({ready.id, blocks, task.duration / waves_of(task)});
      ready.waiting -= blocks;
    }
    take(task, blocks);
    // No later task overtakes blocks that are waiting for a slot.
    if (ready.waiting != 0) taken_by(task, of_cap <= of_engine + kSlack ? task.process : kAll) += 1;
  }
}

void Engines::set_shares() {
  for (Batch& batch : batches_) batch.share = may_run(task_of(batch.id)) ? 1 : 0;
  if (batches_.size() < 2) return;
  std::vector<double> demands(batches_.size());
  for (int gpu = 0; gpu < gpus_; ++gpu) {
    for (int resource = 0; resource < kResourceCount; ++resource) {
      std::ranges::transform(batches_, demands.begin(), [&](const Batch& batch) {
        const Task& task = task_of(batch.id);
        return batch.share > 0 ? demand(task, batch.blocks, load_on(task, gpu, resource)) : 0;
      });
      const double share = fair_share(demands);
      for (std::size_t i = 0; i < batches_.size(); ++i) {
        if (demands[i] > share) batches_[i].share = std::min(batches_[i].share, share / demands[i]);
      }
    }
  }
}

void Engines::retire() {
  for (const Batch& batch : batches_) {
    if (batch.left > 0) continue;
    const auto ready = std::ranges::find(ready_, batch.id, &Ready::id);
    if ((ready->unfinished -= batch.blocks) != 0) continue;
    ready_.erase(ready);
    Entry& entry = entries_[batch.id];
    entry.done = true;
    entry.end = now_;
    ++finished_;
    for (const Id follower : std::exchange(entry.followers, {})) {
      if (--entries_[follower].awaited == 0) make_ready(follower);
    }
  }
  std::erase_if(batches_, [](const Batch& batch) { return batch.left <= 0; });
}

}  // namespace hgemmsim::cuda
