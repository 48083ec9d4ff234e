#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/lanes.hpp"

namespace hgemmsim {

/// The number of named barriers in a thread block (CTA).
constexpr int kBlockBarriers = 16;

/// The operands of bar.sync, bar.arrive or bar.red.
struct BarrierArrival {
  /// `expected_warps` of a barrier that waits for every warp that has not exited.
  static constexpr int kAllWarps = 0;

  int barrier = 0;
  int expected_warps = kAllWarps;

  /// A trace event holds an arrival as 16 bits: the barrier plus 16 times the expected warps.
  constexpr std::uint16_t pack() const {
    return static_cast<std::uint16_t>(barrier + kBlockBarriers * expected_warps);
  }
  static constexpr BarrierArrival unpack(std::uint16_t value) {
    return {value % kBlockBarriers, value / kBlockBarriers};
  }
};

/// The named barriers of one thread block. A barrier counts arriving warps and completes when the
/// count reaches what the latest arrival expects. `Waiter` is the caller's handle for a warp.
template <class Waiter>
class BlockBarriers {
 public:
  /// A barrier that at least one warp has reached, as the visitors below see it.
  struct Status {
    int barrier = 0;
    int arrived = 0, needed = 0;
    bool is_for_all_warps = false;
    std::span<const Waiter> waiters;  ///< In order of arrival.
  };

  explicit BlockBarriers(int warps = 0) : live_warps_(warps) {}

  /// Prepares for a new block, keeping the allocated storage.
  void reset(int warps) {
    for (Barrier& barrier : barriers_) barrier.clear();
    in_use_ = 0;
    live_warps_ = warps;
    waiting_warps_ = 0;
  }

  /// bar.arrive: counts the warp, which does not wait.
  void arrive(BarrierArrival arrival) {
    Barrier& barrier = barriers_[arrival.barrier];
    in_use_ |= 1U << arrival.barrier;
    barrier.expected = arrival.expected_warps;
    ++barrier.arrived;
  }
  /// bar.sync and bar.red: counts the warp, and lists it as waiting until the barrier completes.
  void arrive_and_wait(BarrierArrival arrival, Waiter waiter) {
    arrive(arrival);
    barriers_[arrival.barrier].waiters.push_back(waiter);
    ++waiting_warps_;
  }
  /// A barrier for all warps no longer waits for a warp that has exited.
  void exit_warp() { --live_warps_; }

  /// Calls `visit(Status)` for each complete barrier, then resets that barrier. Call this after
  /// every arrival and exit. `visit` must not change the barriers.
  template <class Visit>
  void release_completed(Visit visit) {
    for_each_in_use([&](const Status& status) {
      if (status.arrived < status.needed) return;
      visit(status);
      waiting_warps_ -= static_cast<int>(status.waiters.size());
      barriers_[status.barrier].clear();
      in_use_ &= ~(1U << status.barrier);
    });
  }

  /// Calls `visit(Status)` for each barrier that a warp has reached, lowest number first.
  template <class Visit>
  void for_each_in_use(Visit visit) const {
    for_each_bit(in_use_, [&](int number) {
      const Barrier& barrier = barriers_[number];
      const bool for_all = barrier.expected == BarrierArrival::kAllWarps;
      visit(Status{number, barrier.arrived, for_all ? live_warps_ : barrier.expected, for_all,
                   barrier.waiters});
    });
  }

  int live_warps() const { return live_warps_; }
  /// Whether every warp that has not exited waits at a barrier, so that no more can arrive.
  bool all_warps_wait() const { return live_warps_ > 0 && waiting_warps_ == live_warps_; }

 private:
  struct Barrier {
    int arrived = 0, expected = BarrierArrival::kAllWarps;
    std::vector<Waiter> waiters;

    void clear() {
      arrived = 0;
      waiters.clear();
    }
  };

  std::array<Barrier, kBlockBarriers> barriers_;
  unsigned in_use_ = 0;  ///< A bit for each barrier with arrivals.
  int live_warps_, waiting_warps_ = 0;
};

}  // namespace hgemmsim
