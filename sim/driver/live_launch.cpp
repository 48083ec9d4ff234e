#include "sim/driver/prepared_launch.hpp"

namespace hgemmsim {
namespace {

class PreparedLiveLaunch final : public PreparedLaunch {
 public:
  PreparedLiveLaunch(const LiveLaunch& live, const GpuConfig& gpu, const RunOptions& options)
      : live_(live),
        values_(options.timing_only ? Values::without_data : values_for(options)),
        max_warp_instructions_(options.timing.max_warp_instructions) {
    report = {.name = live.name,
              .mode = options.timing_only ? RunMode::timing_only : RunMode::values,
              .gpu = gpu,
              .program = *live.program,
              .launch = as_launched_on(gpu, *live.program, live.launch),
              .occupancy = compute_occupancy(gpu, *live.program, live.launch)};
  }

  std::unique_ptr<TraceSource> open() override {
    const auto executor = [&](LaunchEffects* effects) {
      return make_executor(*live_.program, report.launch, live_.memory, report.gpu, values_,
                           effects);
    };
    if (values_ != Values::without_data)
      return live_.adapter ? live_.adapter(executor(live_.effects)) : executor(live_.effects);
    // A rehearsal meets any SliceObstacle before the timing model's caches have changed.
    if (needs_global_data(*live_.program, Values::without_data)) {
      run_untimed(*executor(nullptr), report.occupancy.blocks_per_sm * report.gpu.sm.count,
                  max_warp_instructions_);
    }
    return executor(nullptr);
  }

  std::unique_ptr<TraceSource> open_without_data() const override {
    if (needs_global_data(*live_.program, Values::for_timing)) return nullptr;
    std::vector<MemoryRegion> regions;
    regions.reserve(live_.memory.size());
    for (const MemoryRegion& region : live_.memory)
      regions.push_back({region.name, region.address, region.bytes});
    return make_executor(*live_.program, report.launch, std::move(regions), report.gpu,
                         Values::for_timing);
  }

  std::optional<EstimateInput> estimate_input() const override {
    return EstimateInput{*live_.program, live_.launch, report.gpu, live_.memory};
  }

  bool is_live() const override { return true; }

  RunResult finish() override {
    if (values_ == Values::checked && live_.effects != nullptr)
      report.set_hazards(live_.effects->hazards);
    return {std::move(report)};
  }

 private:
  const LiveLaunch& live_;
  Values values_;
  std::uint64_t max_warp_instructions_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepare_live_launch(const LiveLaunch& live, const GpuConfig& gpu,
                                                    const RunOptions& options) {
  return std::make_unique<PreparedLiveLaunch>(live, gpu, options);
}

}  // namespace hgemmsim
