#include "sim/streams/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "sim/base/numbers.hpp"

namespace hgemmsim::cuda {
namespace {

/// The tolerance that keeps rounding errors from prolonging a task or blocking a block.
constexpr double kSlack = 1e-9;
constexpr double kNoLimit = std::numeric_limits<double>::infinity();

double waves_of(const Task& task) { return divide_up(task.blocks, task.slots); }

/// A task's load is its average over all waves, of which the last may be part full.
double demand(const Task& task, std::uint64_t blocks, int resource) {
  const double of_block = task.load[resource] * waves_of(task) / task.blocks;
  return blocks * std::min(of_block, 1.0 / std::min(task.blocks, task.slots));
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

Timeline::Id Timeline::add(Task task, std::span<const Id> after) {
  const Id id = hold(after);
  release(id, std::move(task));
  return id;
}

Timeline::Id Timeline::hold(std::span<const Id> after) {
  run_until(host_);
  const Id id = entries_.size();
  Entry& entry = entries_.emplace_back(Entry{.queued = host_, .awaited = 1});
  for (const Id earlier : after) {
    if (entries_[earlier].done) continue;
    entries_[earlier].followers.push_back(id);
    ++entry.awaited;
  }
  return id;
}

void Timeline::release(Id id, Task task) {
  run_until(host_);
  entries_[id].task = std::move(task);
  if (--entries_[id].awaited == 0) make_ready(id);
}

bool Timeline::are_done(std::span<const Id> tasks) {
  run_until(host_);
  return std::ranges::all_of(tasks, [&](Id id) { return entries_[id].done; });
}

bool Timeline::wait(std::span<const Id> tasks, double limit) {
  if (are_done(tasks)) return false;
  for (const Id id : tasks) {
    while (!entries_[id].done && now_ < limit) step(limit);
  }
  host_ = now_;
  return true;
}

bool Timeline::wait_for_all() {
  run_until(host_);
  if (ready_.empty()) return false;
  while (!ready_.empty()) step(kNoLimit);
  host_ = now_;
  return true;
}

void Timeline::make_ready(Id id) {
  const Task& task = entries_[id].task;
  const auto before_lower = std::ranges::find_if(
      ready_, [&](const Ready& other) { return entries_[other.id].task.priority > task.priority; });
  ready_.insert(before_lower, {id, now_ + task.latency, task.blocks, task.blocks});
}

void Timeline::run_until(double time) {
  // The last step has zero length, and ends the tasks of zero duration.
  for (std::size_t changes = 1; now_ < time || changes != 0;) {
    const std::size_t before = finished_;
    step(time);
    changes = finished_ - before;
  }
}

void Timeline::step(double limit) {
  dispatch();
  set_shares();
  double next = limit;
  for (Batch& batch : batches_) {
    batch.speed = batch.share;
    if (!governor_) continue;
    batch.speed *= entries_[batch.id].task.power.speed(governor_->max_mhz());
    next = std::min(next, governor_->interval_ends());
  }
  for (const Ready& ready : ready_) {
    if (ready.from > now_) next = std::min(next, ready.from);
  }
  for (const Batch& batch : batches_) next = std::min(next, now_ + batch.left / batch.speed);
  for (Batch& batch : batches_) {
    const bool ends = now_ + batch.left / batch.speed <= next + kSlack;
    batch.left = ends ? 0 : batch.left - (next - now_) * batch.speed;
  }
  if (governor_) note_power(next);
  now_ = next;
  retire();
}

void Timeline::note_power(double time) {
  for (const Batch& batch : batches_) {
    const Task& task = entries_[batch.id].task;
    const double of_mean_wave = batch.blocks * waves_of(task) / task.blocks;
    governor_->add(task.power, (time - now_) * batch.share * of_mean_wave);
  }
  governor_->advance(time);
}

void Timeline::dispatch() {
  std::map<Task::Kind, double> taken;
  for (const Batch& batch : batches_) {
    const Task& task = entries_[batch.id].task;
    taken[task.kind] += static_cast<double>(batch.blocks) / task.slots;
  }
  for (Ready& ready : ready_) {
    if (ready.from > now_ || ready.waiting == 0) continue;
    Entry& entry = entries_[ready.id];
    const Task& task = entry.task;
    const double free_share =
        task.kind == Task::Kind::marker ? 1 : std::max(0.0, 1 - taken[task.kind]);
    const auto blocks = std::min<std::uint64_t>(ready.waiting, (free_share + kSlack) * task.slots);
    if (blocks != 0) {
      if (ready.waiting == task.blocks) entry.start = now_;
      batches_.push_back({ready.id, blocks, task.duration / waves_of(task)});
      ready.waiting -= blocks;
    }
    // No later task overtakes blocks that are waiting for a slot.
    taken[task.kind] += ready.waiting != 0 ? 1 : static_cast<double>(blocks) / task.slots;
  }
}

void Timeline::set_shares() {
  for (Batch& batch : batches_) batch.share = 1;
  if (batches_.size() < 2) return;
  std::vector<double> demands(batches_.size());
  for (int resource = 0; resource < kResourceCount; ++resource) {
    std::ranges::transform(batches_, demands.begin(), [&](const Batch& batch) {
      return demand(entries_[batch.id].task, batch.blocks, resource);
    });
    const double share = fair_share(demands);
    for (std::size_t i = 0; i < batches_.size(); ++i) {
      if (demands[i] > share) batches_[i].share = std::min(batches_[i].share, share / demands[i]);
    }
  }
}

void Timeline::retire() {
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
