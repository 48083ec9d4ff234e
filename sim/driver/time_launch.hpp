#pragma once

#include <functional>

#include "sim/driver/run.hpp"
#include "sim/driver/stopwatch.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// Gives a source that is ready for a launch and lasts until the next call. `reported` is false
/// for the launch that warms the caches.
using NextSource = std::function<TraceSource&(bool reported)>;

/// Times the report's launch on its GPU, and fills in the statistics.
void time_launch(Report& report, const RunOptions& options, const NextSource& next_source);

/// Fills in the host's figures for a run that began at `start`.
void finish_host_figures(Report& report, const Stopwatch& start);

}  // namespace hgemmsim
