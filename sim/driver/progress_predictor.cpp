#include "sim/driver/progress_predictor.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "sim/base/stopwatch.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

class ProgressPredictor {
 public:
  ProgressPredictor(const RunOptions& options, const Report& report, LookAhead look_ahead)
      : options_(options), report_(report), look_ahead_(std::move(look_ahead)) {}

  void note(const Progress& now) {
    if (options_.timing.on_progress) options_.timing.on_progress(now);
    follow(now);
    RunProgress status{.blocks_done = now.blocks_done, .blocks = now.blocks, .cycles = now.cycles};
    if (now.warp_instructions > 0 && start_.seconds() >= options_.progress.predict_after_seconds) {
      if (!expected_) look_ahead();
      predict(now, status);
    }
    status.seconds = start_.seconds();
    options_.progress.notify(status);
  }

 private:
  /// Detects the end of a block, and the start of a launch: a warm run has two launches.
  void follow(const Progress& now) {
    if (launches_ == 0 || now.warp_instructions < instructions_) {
      ++launches_;
      launch_start_ = start_.seconds();
      instructions_at_block_end_ = blocks_done_ = 0;
    }
    instructions_ = now.warp_instructions;
    if (std::exchange(blocks_done_, now.blocks_done) != now.blocks_done)
      instructions_at_block_end_ = instructions_;
  }

  /// A fault during the look-ahead is ignored and left for the run to find, so that no outcome
  /// depends on the host's speed.
  void look_ahead() {
    const Stopwatch spent;
    try {
      expected_ = look_ahead_ ? look_ahead_() : Expectation{};
    } catch (const KernelFault&) {
      expected_.emplace();
    } catch (const InputError&) {
      expected_.emplace();
    }
    launch_start_ += spent.seconds();
  }

  void predict(const Progress& now, RunProgress& status) const {
    const double seconds = start_.seconds() - launch_start_;
    const double done = share_done(now);
    status.can_estimate = expected_->can_estimate && !options_.fast;
    if (done > 0) {
      const int launches_left = options_.warm && launches_ == 1 ? 2 : 1;
      status.until = RunProgress::Until::end;
      status.seconds_left = seconds / done * launches_left - seconds;
    } else {
      status.until = RunProgress::Until::loop_limit;
      status.seconds_left = seconds * share(instructions_to_loop_limit(now), instructions_);
    }
  }

  std::uint64_t running_blocks(const Progress& now) const {
    return std::min<std::uint64_t>(
        now.blocks - now.blocks_done,
        static_cast<std::uint64_t>(report_.occupancy.blocks_per_sm) * report_.gpu.sm.count);
  }

  /// The fraction of the launch that is done; 0 if it is unknown.
  double share_done(const Progress& now) const {
    // The sampled blocks may be somewhat shorter than the others.
    constexpr double kOverrun = 1.2;
    const double by_instructions = share(instructions_, expected_->warp_instructions);
    if (by_instructions > 0 && by_instructions < kOverrun) return std::min(by_instructions, 1.0);
    // No block has ended in the later half of the launch, so the running blocks are not typical.
    if (instructions_at_block_end_ < instructions_ / 2) return 0;
    // The blocks that are running count as half done.
    return share(2 * now.blocks_done + running_blocks(now), 2 * now.blocks);
  }

  /// Warp instructions until the loop limit, if no block ends and all warps issue at one rate.
  double instructions_to_loop_limit(const Progress& now) const {
    const std::uint64_t warps = std::min(running_blocks(now) * report_.launch.warps_per_block(),
                                         TimingOptions::kLoopLimitWarps);
    return std::max(0.0, static_cast<double>(warps) *
                                 static_cast<double>(options_.timing.max_warp_instructions) -
                             static_cast<double>(instructions_ - instructions_at_block_end_));
  }

  const RunOptions& options_;
  const Report& report_;
  LookAhead look_ahead_;
  Stopwatch start_;
  std::optional<Expectation> expected_;
  int launches_ = 0;
  double launch_start_ = 0;  ///< In seconds, moved forward by the look-ahead's duration.
  std::uint64_t instructions_ = 0, instructions_at_block_end_ = 0, blocks_done_ = 0;
};

}  // namespace

TimingOptions timing_with_progress(const RunOptions& options, const Report& report,
                                   LookAhead look_ahead) {
  TimingOptions timing = options.timing;
  if (options.progress.notify) {
    const auto predictor =
        std::make_shared<ProgressPredictor>(options, report, std::move(look_ahead));
    timing.on_progress = [predictor](const Progress& now) { predictor->note(now); };
  }
  return timing;
}

}  // namespace hgemmsim
