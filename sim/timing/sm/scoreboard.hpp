#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/isa/instruction.hpp"

namespace hgemmsim::timing {

/// A warp's scoreboards, each of which counts outstanding results. A unit announces a release time
/// as soon as it knows it, so a waiting warp can sleep until then.
class Scoreboard {
 public:
  /// The number of release times kept. A wait for a higher count is treated as a wait for this one.
  static constexpr std::size_t kHighestLimit = 64;

  /// `counted` has a bit for each counter that is ever awaited down to a limit above zero.
  void reset(std::uint8_t counted) {
    counters_ = {};
    counted_ = counted;
    for (auto& times : releases_) times.clear();
  }

  /// `is_long`: the holder is an access to L1 or beyond, so the stall is long_scoreboard.
  void hold(int counter, bool is_long) {
    if (counter == kNoCounter) return;
    ++counters_[counter].unknown;
    counters_[counter].is_long = is_long;
  }

  void release(int counter, Cycle time) {
    if (counter == kNoCounter) return;
    Counter& state = counters_[counter];
    --state.unknown;
    state.clear = std::max(state.clear, time);
    if ((counted_ >> counter & 1) == 0) return;
    std::vector<Cycle>& times = releases_[counter];
    if (times.size() == 2 * kHighestLimit)
      times.erase(times.begin(), times.begin() + kHighestLimit);
    times.push_back(state.clear);
  }

  void hold_until(int counter, Cycle time) {
    hold(counter, false);
    release(counter, time);
  }

  /// When the counter is zero, or kNever if that is not known yet.
  Cycle clear_time(int counter) const {
    return counters_[counter].unknown > 0 ? kNever : counters_[counter].clear;
  }

  /// When the counter is at most `limit`. Its holders are taken to finish in order.
  Cycle time_at_most(int counter, int limit) const {
    if (limit == 0) return clear_time(counter);
    const int known_holders = limit - counters_[counter].unknown;
    if (known_holders < 0) return kNever;
    const std::vector<Cycle>& times = releases_[counter];
    return known_holders < std::ssize(times) ? times[times.size() - 1 - known_holders] : 0;
  }

  bool is_long(int counter) const { return counters_[counter].is_long; }

 private:
  struct Counter {
    Cycle clear = 0;
    int unknown = 0;  ///< Holders whose release time is not known yet.
    bool is_long = false;
  };

  std::array<Counter, kScoreboards> counters_;
  std::uint8_t counted_ = 0;
  std::array<std::vector<Cycle>, kScoreboards> releases_;
};

}  // namespace hgemmsim::timing
