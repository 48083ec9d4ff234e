#pragma once

#include <functional>

#include "sim/driver/request.hpp"

namespace hgemmsim {

struct Expectation {
  double warp_instructions = 0;  ///< 0 if only a simulation can tell.
  bool can_estimate = false;
};

/// Executes a few blocks of a launch to learn its length. It must not change the launch's memory.
using LookAhead = std::function<Expectation()>;

/// Returns `options.timing` with a progress callback that predicts the end of the run for
/// `options.progress`. The result must not outlive `options` or `report`. Without `look_ahead`, the
/// prediction uses only the number of finished blocks.
TimingOptions timing_with_progress(const RunOptions& options, const Report& report,
                                   LookAhead look_ahead);

}  // namespace hgemmsim
