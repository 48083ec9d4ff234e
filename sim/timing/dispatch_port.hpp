#pragma once

#include <algorithm>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// The port through which blocks leave the CTA scheduler, one every `launch.block_interval`. The
/// scheduler begins with the first wave `launch.dispatch_lead` before any block can start.
class DispatchPort {
 public:
  DispatchPort(const LaunchConfig& config, Cycle start)
      : interval_(config.block_interval),
        start_(start),
        free_(static_cast<double>(start - config.dispatch_lead)) {}

  /// Sends blocks together to SM slots that are free from `slots_free`. Returns when they arrive.
  Cycle send(std::size_t blocks, Cycle slots_free) {
    // The first wave's slots have been free since the scheduler began.
    if (slots_free > start_) free_ = std::max(static_cast<double>(slots_free), free_);
    const Cycle arrival = std::max(slots_free, static_cast<Cycle>(free_));
    free_ += interval_ * static_cast<double>(blocks);
    return arrival;
  }

 private:
  double interval_;
  Cycle start_;
  double free_;
};

}  // namespace hgemmsim::timing
