#include "sim/base/platform/thread_team.hpp"

#include <thread>
#include <utility>

#include "sim/base/stopwatch.hpp"

namespace hgemmsim {
namespace {

/// Waits until `value` differs from `old`, and returns it. Loops follow each other faster than a
/// sleeping thread wakes, so the caller spins for a while first.
int await_change(const std::atomic<int>& value, int old) {
  constexpr int kSpinsBeforeSleep = 2000;
  for (int spin = 0; spin < kSpinsBeforeSleep && value == old; ++spin) std::this_thread::yield();
  value.wait(old);
  return value;
}

}  // namespace

struct ThreadTeam::Threads : std::vector<std::thread> {};

ThreadTeam::ThreadTeam(int members) : ranges_(members), threads_(std::make_unique<Threads>()) {
  for (int member = 1; member < members; ++member)
    threads_->emplace_back([this, member] { serve(member); });
}

ThreadTeam::~ThreadTeam() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : *threads_) thread.join();
}

void ThreadTeam::run(int count, const Task& task) {
  if (log_ == nullptr) return share_out(count, task);
  const Stopwatch loop;
  LoopTimes& times = log_->emplace_back(LoopTimes{0, std::vector<double>(count)});
  share_out(count, [&](int index, int member) {
    const Stopwatch one;
    task(index, member);
    times.task_seconds[index] = one.seconds();
  });
  times.seconds = loop.seconds();
}

void ThreadTeam::share_out(int count, const Task& task) {
  if (threads_->empty() || count <= 1) {
    for (int i = 0; i < count; ++i) task(i, 0);
    return;
  }
  task_ = &task;
  unfinished_ = count;
  const std::uint64_t members = ranges_.size();
  for (std::uint64_t member = 0; member < members; ++member)
    ranges_[member].range = (count * member / members) | (count * (member + 1) / members) << 32;
  ++round_;
  round_.notify_all();
  work(0);
  for (int left = unfinished_; left != 0;) left = await_change(unfinished_, left);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadTeam::serve(int member) {
  for (int round = await_change(round_, 0); !stopping_; round = await_change(round_, round))
    work(member);
}

void ThreadTeam::work(int member) {
  const int members = static_cast<int>(ranges_.size());
  int done = 0;
  for (int i = 0; i < members; ++i) {
    for (int task = 0; (task = claim((member + i) % members, i == 0)) >= 0; ++done) {
      try {
        (*task_)(task, member);
      } catch (...) {
        const std::lock_guard lock(failure_mutex_);
        if (failure_ && failed_task_ < task) continue;
        failure_ = std::current_exception();
        failed_task_ = task;
      }
    }
  }
  if (done > 0 && (unfinished_ -= done) == 0) unfinished_.notify_one();
}

int ThreadTeam::claim(int owner, bool from_front) {
  std::atomic<std::uint64_t>& range = ranges_[owner].range;
  std::uint64_t seen = range;
  while (true) {
    const auto first = static_cast<int>(seen & 0xffffffff);
    const auto end = static_cast<int>(seen >> 32);
    if (first == end) return -1;
    if (range.compare_exchange_weak(seen, from_front ? seen + 1 : seen - (std::uint64_t{1} << 32)))
      return from_front ? first : end - 1;
  }
}

}  // namespace hgemmsim
