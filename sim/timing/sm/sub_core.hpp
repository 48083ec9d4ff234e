#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/config/scheduler_policy.hpp"
#include "sim/timing/sm/issue_window.hpp"
#include "sim/timing/sm/tensor_queue.hpp"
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
/// up to `sm.issue_width` of the ready warps each cycle, and charges the others' cycles to their
/// stall reasons.
class SubCore {
 public:
  SubCore(const SmConfig& config, int index, TensorQueue& wgmma);

  /// Nothing can issue before this.
  Cycle next_event() const { return next_event_; }

  const Residency& residency() const { return residency_; }
  Warp& add_warp(Cycle start, WarpAge age);
  void remove_warp(Warp& warp, Cycle end);

  /// Makes the warp ready to issue `warp.operation` from `warp.charged` on, which is after `now`.
  void wake(Warp& warp, Cycle now) {
    const int port = warp.operation->port;
    warp.woken = now;
    window_.add(warp.slot, port, warp.charged, port_opens_[port], dispatch_opens_);
    const Cycle eligible = std::max({warp.charged, port_opens_[port], dispatch_opens_});
    const WarpSet others = eligible < next_event_ ? 0 : next_eligible_;
    next_eligible_ = others | WarpSet{eligible <= next_event_} << warp.slot;
    next_event_ = std::min(next_event_, eligible);
  }
  /// The first cycle from `from` on that the GPU must not skip as idle: an event, the end of a
  /// warp's wait, or a multiple of kLongestSkip into such a wait.
  Cycle next_busy_cycle(Cycle from) const;
  /// These bring the resident warps into the host's cache, and then their next instructions.
  void prefetch_warps() const;
  void prefetch_instructions() const;
  void note_long_wait(const Warp& warp) { scheduler_->on_long_wait(warp.slot); }

  /// Runs one issue slot of the cycle next_event(). Returns the warp that issues, if any.
  Warp* issue(Cycle now, Workspace& workspace);

  void close_memory_queue(Cycle now);
  void open_memory_queue(Cycle now);

 private:
  static constexpr Cycle kLongestSkip = 63;

  void find_eligible() {
    next_eligible_ = next_event_ < dispatch_opens_ ? 0 : window_.eligible(next_event_);
  }
  void charge_competition(Warp& warp, Cycle now, Workspace& workspace) const;
  void occupy(Warp& warp, Cycle now);
  /// Counts an issue in cycle `now`, and returns whether that cycle has another slot.
  bool has_further_slot(Cycle now);

  Cycle next_event_ = kNever;
  /// The warps that can issue at `next_event_`. Finding them ahead of time hides the latency.
  WarpSet next_eligible_ = 0;
  Cycle dispatch_opens_ = 0, memory_closed_from_ = 0;
  int last_slot_ = kMaxSubCoreWarps - 1;
  bool last_yielded_ = false;
  bool always_ask_ = false;
  int banks_, read_window_, issue_width_;
  int issued_in_cycle_ = 0;
  Cycle last_issue_ = -1;
  TensorQueue* wgmma_;
  std::unique_ptr<WarpScheduler> scheduler_;
  std::vector<Warp> warps_;
  std::size_t used_slots_ = 0;  ///< No later slot has held a warp.
  std::array<Cycle, kMaxRegisterBanks> bank_free_{};
  std::array<Cycle, kPortCount + 1> port_opens_{};
  IssueWindow window_;
  Residency residency_;
};

}  // namespace hgemmsim::timing
