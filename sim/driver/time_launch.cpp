#include "sim/driver/time_launch.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/base/stopwatch.hpp"
#include "sim/driver/look_ahead.hpp"
#include "sim/functional/special_registers.hpp"

namespace hgemmsim {
namespace {

/// Calls `on_progress` after each window of an untimed run, so that the caller can interrupt it.
class ReportingSource final : public TraceSource {
 public:
  ReportingSource(TraceSource& source, const TimingOptions& timing)
      : source_(source), timing_(timing) {}

  const Program& program() const override { return source_.program(); }
  const Launch& launch() const override { return source_.launch(); }

  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    ++started_;
    return source_.open_block(block, sm);
  }

  void publish() override {
    source_.publish();
    if (timing_.on_progress) timing_.on_progress({started_, launch().grid.count()});
  }

 private:
  TraceSource& source_;
  const TimingOptions& timing_;
  std::atomic<std::uint64_t> started_ = 0;
};

std::variant<Estimate, NoEstimate> estimate(const PreparedLaunch& launch, Device& device,
                                            const RunOptions& options, const SourceWrapper& wrap) {
  const std::optional<EstimateInput> input = launch.estimate_input();
  if (!input) return NoEstimate{"a trace can only be replayed whole"};
  if (!options.timing_only &&
      std::ranges::any_of(input->program.instructions, functional::reads_clock_or_smid))
    return NoEstimate{"its results may depend on the clock or on the SM's number"};
  return estimate_launch(*input, device,
                         {.timing = timing_with_progress(options, launch.report, {}),
                          .budget = options.fast_budget,
                          .warm = options.warm,
                          .wrap = wrap});
}

/// Returns false if the launch must be simulated in full.
bool try_estimate(PreparedLaunch& launch, Device& device, const RunOptions& options,
                  const SourceWrapper& wrap) {
  Report& report = launch.report;
  const Stopwatch simulation;
  std::variant<Estimate, NoEstimate> result = estimate(launch, device, options, wrap);
  if (const auto* refusal = std::get_if<NoEstimate>(&result)) {
    report.in_full_because = refusal->reason;
    if (!launch.is_live() || !refusal->is_small)
      spdlog::info("simulating {} in full: {}", report.name, report.in_full_because);
    return false;
  }
  report.statistics = std::move(std::get<Estimate>(result).statistics);
  report.sample = std::get<Estimate>(result).sample;
  report.host.simulation_seconds = simulation.seconds();
  if (!options.timing_only) {
    const std::unique_ptr<TraceSource> values = launch.open();
    ReportingSource source(*values, options.timing);
    run_untimed(source, report.occupancy.blocks_per_sm * report.gpu.sm.count,
                options.timing.max_warp_instructions,
                {.sms = report.gpu.sm.count, .threads = options.timing.threads});
  }
  return true;
}

}  // namespace

void time_launch(PreparedLaunch& launch, Device& device, const RunOptions& options,
                 const SourceWrapper& wrap) {
  Report& report = launch.report;
  report.warm |= options.warm;
  report.host.threads = options.timing.threads;
  if (options.fast && try_estimate(launch, device, options, wrap)) return;

  TimingOptions timing = timing_with_progress(options, report, [&] { return look_ahead(launch); });
  if (options.warm) device.run(*launch.open(), timing);
  timing.scaling = &report.host.scaling;
  const std::unique_ptr<TraceSource> source = launch.open();
  TraceSource& observed = wrap ? wrap(*source) : *source;
  const Stopwatch simulation;
  report.statistics = device.run(observed, timing);
  report.host.simulation_seconds = simulation.seconds();
}

}  // namespace hgemmsim
