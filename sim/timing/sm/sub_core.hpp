#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/config/scheduler_policy.hpp"
#include "sim/timing/sm/issue_port.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

/// Counts resident warps or blocks, and the cycles in which there is at least one.
class Residency {
 public:
  int count() const { return count_; }
  Cycle cycles(Cycle now) const { return cycles_ + (count_ > 0 ? now - since_ : 0); }

  void enter(Cycle time) {
    if (count_++ == 0) since_ = std::max(time, last_left_);
  }
  void leave(Cycle time) {
    last_left_ = std::max(last_left_, time);
    if (--count_ == 0) cycles_ += last_left_ - since_;
  }

 private:
  int count_ = 0;
  Cycle since_ = 0, last_left_ = 0, cycles_ = 0;
};

/// A sub-core (SM sub-partition): one warp scheduler with its pipes and register banks. It picks
/// one of the ready warps each cycle, and charges the others' cycles to their stall reasons.
class SubCore {
 public:
  SubCore(const SmConfig& config, int index);

  /// Nothing can issue before this.
  Cycle next_event() const { return next_event_; }

  const Residency& residency() const { return residency_; }
  Warp& add_warp(Cycle start, WarpAge age);
  void remove_warp(Warp& warp, Cycle end);

  /// Makes the warp ready to issue `warp.operation` from `warp.charged` on, which is after `now`.
  void wake(const Warp& warp, Cycle now) {
    const Cycle time = std::min(warp.charged, now + kWheelSize - 1);
    wheel_[bucket(time)] |= WarpSet{1} << warp.slot;
    wheel_used_ |= std::uint64_t{1} << bucket(time);
    next_event_ = std::min(next_event_, time);
  }
  void note_long_wait(const Warp& warp) { scheduler_->on_long_wait(warp.slot); }

  /// Runs the cycle next_event(). Returns the warp that issues, if any.
  Warp* issue(Cycle now, Workspace& workspace);

  void close_memory_queue(Cycle now) { ports_[Operation::kMemoryPort].close(now + 1, kNever); }
  void open_memory_queue(Cycle now);

 private:
  static constexpr Cycle kWheelSize = 64;
  static constexpr int bucket(Cycle time) { return static_cast<int>(time & (kWheelSize - 1)); }

  bool can_issue_unopposed(WarpSet woken, Cycle now) const;
  Warp* choose(WarpSet woken, Cycle now, Workspace& workspace);
  void admit(WarpSet woken, Cycle now);
  WarpSet eligible_warps(Cycle now) const;
  void charge_competition(Warp& warp, Cycle now, Workspace& workspace) const;
  void occupy(Warp& warp, Cycle now);
  Cycle find_next_event(Cycle now) const;

  Cycle next_event_ = kNever;
  std::uint64_t wheel_used_ = 0;
  std::uint32_t wanted_ports_ = 0;
  int last_slot_ = kMaxSubCoreWarps - 1;
  bool last_yielded_ = false;
  int banks_, read_window_;
  IssuePort dispatch_;
  std::unique_ptr<WarpScheduler> scheduler_;
  bool always_ask_;
  std::vector<Warp> warps_;
  std::array<Cycle, kMaxRegisterBanks> bank_free_{};
  std::array<WarpSet, kPortCount + 1> ready_for_{};  ///< Ready warps, by the port they need.
  std::array<IssuePort, kPortCount + 1> ports_;
  /// A timing wheel: the warps that wake in each coming cycle.
  std::array<WarpSet, kWheelSize> wheel_{};
  Residency residency_;
};

}  // namespace hgemmsim::timing
