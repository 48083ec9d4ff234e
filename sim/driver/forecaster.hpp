#pragma once

#include <functional>

#include "sim/driver/run.hpp"
#include "sim/estimate/estimate.hpp"

namespace hgemmsim {

/// Executes a few blocks of a launch to learn its length. It must not change the launch's memory.
using LookAhead = std::function<Expectation()>;

/// Returns `options` with a reader of progress that makes their Forecast, if they ask for one. The
/// result must not outlive the other arguments. Without `look_ahead`, only ended blocks count.
RunOptions with_forecast(const RunOptions& options, const Report& report, LookAhead look_ahead);

}  // namespace hgemmsim
