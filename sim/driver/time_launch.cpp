#include "sim/driver/time_launch.hpp"

#include <spdlog/spdlog.h>

#include "sim/driver/progress_predictor.hpp"
#include "sim/driver/stopwatch.hpp"
#include "sim/estimate/estimate.hpp"

namespace hgemmsim {
namespace {

/// Predicts the launch's length by executing a few of its blocks.
Expectation look_ahead(const PreparedLaunch& launch) {
  if (const Workload* workload = launch.workload())
    return expect_of_launch(*workload, launch.report);
  if (launch.open_without_data() == nullptr) return {};
  return expect_of_source(launch.report.launch, [&] { return launch.open_without_data(); });
}

/// Returns false if the launch must be simulated in full.
bool try_estimate(PreparedLaunch& launch, const RunOptions& options, bool is_wrapped) {
  Report& report = launch.report;
  if (launch.workload() == nullptr || !options.timing_only || is_wrapped) return false;
  const Stopwatch simulation;
  if (!estimate_launch(*launch.workload(), report, timing_with_progress(options, report, {}),
                       options.fast_budget)) {
    spdlog::info("simulating {} in full: {}", report.name, report.in_full_because);
    return false;
  }
  report.host.simulation_seconds = simulation.seconds();
  return true;
}

}  // namespace

void time_launch(PreparedLaunch& launch, Device& device, const RunOptions& options,
                 const SourceWrapper& wrap) {
  Report& report = launch.report;
  report.warm |= options.warm;
  report.host.threads = options.timing.threads;
  if (options.fast && try_estimate(launch, options, wrap != nullptr)) return;

  const TimingOptions timing =
      timing_with_progress(options, report, [&] { return look_ahead(launch); });
  if (options.warm) device.run(*launch.open(), timing);
  const std::unique_ptr<TraceSource> source = launch.open();
  TraceSource& observed = wrap ? wrap(*source) : *source;
  const Stopwatch simulation;
  report.statistics = device.run(observed, timing);
  report.host.simulation_seconds = simulation.seconds();
}

}  // namespace hgemmsim
