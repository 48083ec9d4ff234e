#pragma once

#include <algorithm>

#include "sim/base/numbers.hpp"

namespace hgemmsim::timing {

/// An issue port, which ready warps cannot use while it is closed. It accumulates its closed
/// cycles, so a warp's stall is the difference of two readings.
class IssuePort {
 public:
  Cycle opens() const { return opens_; }

  /// Closes the port from `from` until `until`. It must be open at `from`.
  void close(Cycle from, Cycle until) {
    closed_ += until - from;
    opens_ = until;
  }

  /// Ends a closure early.
  void open(Cycle time) {
    closed_ = closed_before(time);
    opens_ = std::min(opens_, time);
  }

  /// The number of closed cycles before `now`. `now` must not precede the latest closure.
  Cycle closed_before(Cycle now) const { return closed_ - std::max<Cycle>(0, opens_ - now); }

 private:
  Cycle opens_ = 0;
  Cycle closed_ = 0;
};

}  // namespace hgemmsim::timing
