#pragma once

#include "sim/run/time_launch.hpp"

namespace hgemmsim {

/// Returns `options` with a reader of progress that makes their Forecast, if they ask for one. The
/// three must outlive the result.
RunOptions with_forecast(const RunOptions& options, const Workload& workload, const Report& report);

}  // namespace hgemmsim
