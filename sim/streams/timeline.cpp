#include "sim/streams/timeline.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim::cuda {

void Timeline::catch_up() {
  if (await_turn_) await_turn_();
  engines_->run_until(host_);
}

Timeline::Id Timeline::add(Task task, std::span<const Id> after) {
  const Id id = hold(after);
  engines_->release(id, std::move(task));
  return id;
}

Timeline::Id Timeline::hold(std::span<const Id> after) {
  catch_up();
  return engines_->hold(after, process_);
}

void Timeline::release(Id id, Task task) {
  catch_up();
  engines_->release(id, std::move(task));
}

bool Timeline::are_done(std::span<const Id> tasks) {
  catch_up();
  return std::ranges::all_of(tasks, [&](Id id) { return entries()[id].done; });
}

bool Timeline::wait(std::span<const Id> tasks, double limit) {
  if (are_done(tasks)) return false;
  wait_until([&] { return std::ranges::all_of(tasks, [&](Id id) { return entries()[id].done; }); },
             limit);
  return true;
}

bool Timeline::wait_for_all() {
  catch_up();
  if (!engines_->has_work_of(process_)) return false;
  wait_until([&] { return !engines_->has_work_of(process_); }, kNoLimit);
  return true;
}

void Timeline::wait_until(std::function<bool()> is_over, double limit) {
  wait_is_over_ = std::move(is_over);
  wait_limit_ = limit;
  if (await_turn_) return await_turn_();
  next_turn(std::array{this});
}

std::size_t Timeline::next_turn(std::span<Timeline* const> timelines) {
  Engines& engines = *timelines.front()->engines_;
  while (true) {
    double limit = kNoLimit;
    for (std::size_t i = 0; i < timelines.size(); ++i) {
      Timeline& one = *timelines[i];
      if (one.wait_is_over_ && (one.wait_is_over_() || engines.now() >= one.wait_limit_)) {
        one.wait_is_over_ = nullptr;
        one.host_ = engines.now();
      }
      if (!one.wait_is_over_ && one.host_ <= engines.now()) return i;
      limit = std::min(limit, one.wait_is_over_ ? one.wait_limit_ : one.host_);
    }
    engines.step(limit);
  }
}

std::vector<Timeline::Entry> Timeline::take_new_entries() {
  std::vector<Entry> own;
  for (; taken_entries_ < entries().size(); ++taken_entries_) {
    if (entries()[taken_entries_].task.process == process_)
      own.push_back(entries()[taken_entries_]);
  }
  return own;
}

}  // namespace hgemmsim::cuda
