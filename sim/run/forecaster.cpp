#include "sim/run/forecaster.hpp"

#include <algorithm>
#include <memory>

#include "sim/estimate/estimate.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

class Forecaster {
 public:
  Forecaster(const RunOptions& options, const Workload& workload, const Report& report)
      : options_(options), workload_(workload), report_(report) {}

  void note(const Progress& now) {
    if (options_.timing.on_progress) options_.timing.on_progress(now);
    if (!start_) start_.emplace();
    if (told_ || now.warp_instructions == 0) return;
    const double seconds = start_->seconds();
    if (seconds < options_.forecast.after_seconds) return;
    if (!expected_) expected_ = look_ahead();
    const double done = share_done(now);
    if (done == 0) return;
    told_ = true;
    options_.forecast.tell(seconds / done * (options_.warm ? 2 : 1),
                           expected_->can_estimate && options_.estimate_budget == 0);
  }

 private:
  /// A fault that it meets is left for the run to find, so that no outcome depends on the host's
  /// speed.
  Expectation look_ahead() const try {
    return expect_of_launch(workload_, report_);
  } catch (const KernelFault&) {
    return {};
  }

  /// 0 if it is too early to tell.
  double share_done(const Progress& now) const {
    if (expected_->warp_instructions > 0)
      return share(now.warp_instructions, expected_->warp_instructions);
    if (now.blocks_done == 0) return 0;
    // The blocks that are running count as half done.
    const std::uint64_t running = std::min<std::uint64_t>(
        now.blocks - now.blocks_done, report_.occupancy.blocks_per_sm * report_.gpu.sm.count);
    return share(2 * now.blocks_done + running, 2 * now.blocks);
  }

  const RunOptions& options_;
  const Workload& workload_;
  const Report& report_;
  std::optional<Stopwatch> start_;
  std::optional<Expectation> expected_;
  bool told_ = false;
};

}  // namespace

RunOptions with_forecast(const RunOptions& options, const Workload& workload,
                         const Report& report) {
  RunOptions result = options;
  if (options.forecast.tell) {
    result.timing.on_progress = [forecaster =
                                     std::make_shared<Forecaster>(options, workload, report)](
                                    const Progress& now) { forecaster->note(now); };
  }
  return result;
}

}  // namespace hgemmsim
