#pragma once

#include <algorithm>

#include "sim/base/numbers.hpp"

namespace hgemmsim::timing {

/// Something that keeps ready warps from issuing for a while. It sums the cycles it has been
/// closed, so what a warp lost to it is the difference of two readings.
class Gate {
 public:
  Cycle opens() const { return opens_; }

  /// Closed from `from` until `until`. It must not be closed at `from` already.
  void close(Cycle from, Cycle until) {
    closed_ += until - from;
    opens_ = until;
  }

  /// Ends a closure early.
  void open(Cycle time) {
    closed_ = closed_before(time);
    opens_ = std::min(opens_, time);
  }

  /// The closed cycles before `now`, which is not before the latest closure began.
  Cycle closed_before(Cycle now) const { return closed_ - std::max<Cycle>(0, opens_ - now); }

 private:
  Cycle opens_ = 0;
  Cycle closed_ = 0;
};

}  // namespace hgemmsim::timing
