#include "sim/driver/prepared_launch.hpp"

namespace hgemmsim {
namespace {

class PreparedLiveLaunch final : public PreparedLaunch {
 public:
  PreparedLiveLaunch(const LiveLaunch& live, const GpuConfig& gpu, const RunOptions& options)
      : live_(live), values_(values_for(options)) {
    report = {.name = live.name,
              .mode = options.timing_only ? RunMode::timing_only : RunMode::values,
              .gpu = gpu,
              .program = *live.program,
              .launch = live.launch,
              .occupancy = compute_occupancy(gpu, *live.program, live.launch)};
  }

  std::unique_ptr<TraceSource> open() override {
    return make_executor(*live_.program, live_.launch, live_.memory, report.gpu, values_,
                         values_ == Values::for_timing ? nullptr : live_.effects);
  }

  std::unique_ptr<TraceSource> open_without_data() const override {
    if (needs_global_data(*live_.program, Values::for_timing)) return nullptr;
    std::vector<MemoryRegion> regions;
    regions.reserve(live_.memory.size());
    for (const MemoryRegion& region : live_.memory)
      regions.push_back({region.name, region.address, region.bytes});
    return make_executor(*live_.program, live_.launch, std::move(regions), report.gpu,
                         Values::for_timing);
  }

  std::optional<EstimateInput> estimate_input() const override {
    return EstimateInput{*live_.program, live_.launch, report.gpu, live_.memory};
  }

  RunResult finish() override {
    if (values_ == Values::checked && live_.effects != nullptr)
      report.set_hazards(live_.effects->hazards);
    return {std::move(report)};
  }

 private:
  const LiveLaunch& live_;
  Values values_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepare_live_launch(const LiveLaunch& live, const GpuConfig& gpu,
                                                    const RunOptions& options) {
  return std::make_unique<PreparedLiveLaunch>(live, gpu, options);
}

}  // namespace hgemmsim
