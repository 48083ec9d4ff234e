#include "sim/config/scheduler_policy.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "sim/base/lanes.hpp"

namespace hgemmsim {
namespace {

constexpr WarpSet only(int slot) { return WarpSet{1} << slot; }

/// The first warp of the set after `slot`, in round-robin order.
int next_after(WarpSet warps, int slot) {
  return (std::countr_zero(std::rotr(warps, slot + 1)) + slot + 1) % kMaxSubCoreWarps;
}

class LooseRoundRobin : public WarpScheduler {
 public:
  int pick(WarpSet eligible, int last, bool /*yielded*/) override {
    return next_after(eligible, last);
  }
};

/// Greedy-then-oldest (GTO) and its variants: issues from one warp while it is ready, then takes
/// the warp of highest rank, which is `Sign` times its `Age`. Warps of equal rank take turns.
template <std::int64_t WarpAge::*Age, int Sign>
class Greedy : public WarpScheduler {
 public:
  int pick(WarpSet eligible, int last, bool yielded) override {
    if ((eligible & only(last)) != 0 && (!yielded || eligible == only(last))) return last;
    eligible &= ~only(last);
    int best = std::countr_zero(eligible);
    for_each_bit(eligible & (eligible - 1), [&](int slot) {
      if (priority_[slot] > priority_[best]) best = slot;
    });
    priority_[best].second = --turn_;
    return best;
  }

  void on_start(int slot, WarpAge age) override { priority_[slot] = {Sign * (age.*Age), --turn_}; }

 private:
  std::int64_t turn_ = 0;
  /// Each warp's rank, and a number that is lower the later it was last chosen.
  std::array<std::pair<std::int64_t, std::int64_t>, kMaxSubCoreWarps> priority_{};
};

/// Two-level scheduling: round robin over a small active set. A warp leaves the set when it begins
/// a long wait, and a ready warp takes its slot.
class TwoLevel : public WarpScheduler {
 public:
  explicit TwoLevel(const SmConfig& sm)
      : capacity_(sm.two_level_active_warps), max_turn_(sm.two_level_turn) {}

  bool may_leave_cycles_unused() const override { return true; }

  int pick(WarpSet eligible, int last, bool /*yielded*/) override {
    while (std::popcount(active_) < capacity_ && (eligible & ~active_) != 0) {
      last_admitted_ = next_after(eligible & ~active_, last_admitted_);
      active_ |= only(last_admitted_);
      issued_[last_admitted_] = 0;
    }
    if ((eligible & active_) == 0) return kNone;
    const int chosen = next_after(eligible & active_, last);
    if (++issued_[chosen] == max_turn_) on_long_wait(chosen);
    return chosen;
  }

  void on_long_wait(int slot) override { active_ &= ~only(slot); }

 private:
  int capacity_, max_turn_;
  WarpSet active_ = 0;
  int last_admitted_ = kMaxSubCoreWarps - 1;
  std::array<int, kMaxSubCoreWarps> issued_{};
};

struct Policy {
  const char* name;
  std::unique_ptr<WarpScheduler> (*make)(const SmConfig&);
};

template <class Scheduler>
std::unique_ptr<WarpScheduler> make_policy(const SmConfig& sm) {
  if constexpr (std::is_constructible_v<Scheduler, const SmConfig&>) {
    return std::make_unique<Scheduler>(sm);
  } else {
    return std::make_unique<Scheduler>();
  }
}

constexpr std::array kPolicies = {
    Policy{"loose_round_robin", make_policy<LooseRoundRobin>},
    Policy{"greedy_oldest", make_policy<Greedy<&WarpAge::warp, -1>>},
    Policy{"greedy_youngest", make_policy<Greedy<&WarpAge::warp, 1>>},
    Policy{"greedy_oldest_block", make_policy<Greedy<&WarpAge::block, -1>>},
    Policy{"two_level", make_policy<TwoLevel>},
};

}  // namespace

std::vector<std::string> scheduler_names() {
  std::vector<std::string> names(kPolicies.size());
  std::ranges::transform(kPolicies, names.begin(), &Policy::name);
  return names;
}

std::unique_ptr<WarpScheduler> make_warp_scheduler(const SmConfig& sm) {
  return kPolicies[static_cast<int>(sm.scheduler)].make(sm);
}

}  // namespace hgemmsim
