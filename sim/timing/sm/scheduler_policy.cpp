#include "sim/timing/sm/scheduler_policy.hpp"

#include <array>
#include <utility>

#include "sim/base/lanes.hpp"

namespace hgemmsim::timing {
namespace {

constexpr WarpSet only(int slot) { return WarpSet{1} << slot; }

/// The first member after `slot`, going round.
int next_after(WarpSet warps, int slot) {
  return (std::countr_zero(std::rotr(warps, slot + 1)) + slot + 1) % kMaxSubCoreWarps;
}

class LooseRoundRobin : public WarpScheduler {
 public:
  int pick(WarpSet eligible, int last, bool /*yielded*/) override {
    return next_after(eligible, last);
  }
};

/// Stays with one warp while it is ready, then takes the one of highest rank. Equals take turns.
class Greedy : public WarpScheduler {
 public:
  using Rank = std::int64_t (*)(WarpAge);
  explicit Greedy(Rank rank) : rank_(rank) {}

  int pick(WarpSet eligible, int last, bool yielded) override {
    if ((eligible & only(last)) != 0 && (!yielded || eligible == only(last))) return last;
    eligible &= ~only(last);
    int best = std::countr_zero(eligible);
    for_each_bit(eligible & (eligible - 1), [&](int slot) {
      if (standing_[slot] > standing_[best]) best = slot;
    });
    standing_[best].second = --turn_;
    return best;
  }

  void on_start(int slot, WarpAge age) override { standing_[slot] = {rank_(age), --turn_}; }

 private:
  Rank rank_;
  std::int64_t turn_ = 0;
  /// Each warp's rank, and a number that is lower the later it was last chosen.
  std::array<std::pair<std::int64_t, std::int64_t>, kMaxSubCoreWarps> standing_{};
};

/// Goes round a small active set. A warp leaves it for a long wait, and a ready one takes its
/// place.
class TwoLevel : public WarpScheduler {
 public:
  explicit TwoLevel(int active_warps) : capacity_(active_warps) {}

  bool may_leave_cycles_unused() const override { return true; }

  int pick(WarpSet eligible, int last, bool /*yielded*/) override {
    while (std::popcount(active_) < capacity_ && (eligible & ~active_) != 0) {
      last_admitted_ = next_after(eligible & ~active_, last_admitted_);
      active_ |= only(last_admitted_);
      issued_[last_admitted_] = 0;
    }
    if ((eligible & active_) == 0) return kNone;
    const int chosen = next_after(eligible & active_, last);
    if (++issued_[chosen] == kLongestTurn) on_long_wait(chosen);
    return chosen;
  }

  void on_long_wait(int slot) override { active_ &= ~only(slot); }

 private:
  /// Keeps a warp that spins from shutting out the one it waits for.
  static constexpr int kLongestTurn = 4096;

  int capacity_;
  WarpSet active_ = 0;
  int last_admitted_ = kMaxSubCoreWarps - 1;
  std::array<int, kMaxSubCoreWarps> issued_{};
};

}  // namespace

std::unique_ptr<WarpScheduler> make_warp_scheduler(const SmConfig& sm) {
  switch (sm.scheduler) {
    case SchedulerPolicy::loose_round_robin:
      return std::make_unique<LooseRoundRobin>();
    case SchedulerPolicy::greedy_oldest:
      return std::make_unique<Greedy>([](WarpAge age) { return -age.warp; });
    case SchedulerPolicy::greedy_youngest:
      return std::make_unique<Greedy>([](WarpAge age) { return age.warp; });
    case SchedulerPolicy::greedy_oldest_block:
      return std::make_unique<Greedy>([](WarpAge age) { return -age.block; });
    case SchedulerPolicy::two_level:
      return std::make_unique<TwoLevel>(sm.two_level_active_warps);
  }
  return nullptr;
}

}  // namespace hgemmsim::timing
