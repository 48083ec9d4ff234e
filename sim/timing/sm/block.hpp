#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "sim/isa/source_place.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

struct Cluster;

/// A block's hardware barriers.
class Barriers {
 public:
  static constexpr int kCount = 16;

  void reset(int warps);

  /// A warp has issued an arrival, which is now on its way.
  void expect_arrival() { ++under_way_; }
  /// Counts an arrival at the barrier that TraceEvent::value names. `waiter` is null for
  /// bar.arrive.
  void arrive(std::uint16_t value, Warp* waiter);
  void note_exit() { --live_warps_; }

  /// Moves the warps of every barrier that is now complete to `released`.
  void collect_released(std::vector<Warp*>& released);

  /// Every warp that has not exited waits, so nothing can release them.
  bool deadlocked() const {
    return live_warps_ > 0 && waiting_warps_ == live_warps_ && under_way_ == 0;
  }
  /// One line for each waiting warp, with what it waits for.
  std::string describe_waits(const Program& program) const;

 private:
  struct Barrier {
    int arrived = 0;
    int expected = 0;  ///< 0: every warp that has not exited.
    std::vector<Warp*> waiters;
  };
  int expected(const Barrier& barrier) const {
    return barrier.expected == 0 ? live_warps_ : barrier.expected;
  }

  std::array<Barrier, kCount> barriers_;
  unsigned in_use_ = 0;
  int live_warps_ = 0, waiting_warps_ = 0, under_way_ = 0;
};

/// A place for one block on an SM.
struct Block {
  std::unique_ptr<BlockTrace> trace;  ///< Null while the place is free.
  std::uint64_t index = 0;
  int resident_warps = 0;
  Cycle end = 0;
  Barriers barriers;
  std::shared_ptr<Cluster> cluster;  ///< Null if the launch has no use for one.
  int rank = 0;
};

}  // namespace hgemmsim::timing
