#include "sim/sampling/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/base/error.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/sampling/sampled_launch.hpp"
#include "sim/timing/occupancy.hpp"

namespace hgemmsim {
namespace sampling {
namespace {

/// A launch that costs less than this share of the budget is simulated in full.
constexpr double kSmallLaunch = 0.1;
/// A sample of a larger one takes at most this share of the full simulation's time.
constexpr double kMaxShareOfFull = 0.12;
/// A survey may execute so many instructions for each one of the sample's budget.
constexpr double kSurveyEffort = 3;

/// A workload's buffers have no contents here.
bool lacks_tensor_maps(const EstimateInput& input) {
  const auto holds_map = [](const Parameter& one) { return one.bytes >= kTensorMapBytes; };
  const auto has_data = [](const MemoryRegion& region) { return region.data != nullptr; };
  return std::ranges::count(input.program.instructions, Opcode::cp_tensor, &Instruction::opcode) >
             0 &&
         std::ranges::none_of(input.program.parameters, holds_map) &&
         std::ranges::none_of(input.regions, has_data);
}

/// The share of the time in which an SM's busiest unit is idle.
double idle_share(const Utilisation& use) {
  return 1 -
         std::max({use.issue, use.l1_and_shared, use.tensor_operands, std::ranges::max(use.pipes)});
}

struct Attempt {
  Estimate estimate;
  double hot_reads = 0, hot_writes = 0;  ///< See SampledLaunch::hot_spot().
  double error_of_leaders = 0;  ///< From leaders whose reads are faster or slower than others'.
};

Attempt run_sample(const SampleContext& context, Device& device, const EstimateOptions& options) {
  TimingOptions timing = options.timing;
  if (options.warm) {
    SampledLaunch warm_up(context);
    timing.sampler = &warm_up;
    device.run(warm_up, timing);
  }
  SampledLaunch launch(context);
  timing.sampler = &launch;
  Attempt attempt{
      {device.run(options.wrap ? options.wrap(launch) : launch, timing), launch.summary()},
      launch.hot_spot(&ChannelLoad::reads),
      launch.hot_spot(&ChannelLoad::writes)};

  // An SM with a saturated unit runs alike whatever memory does, and one that waits does not. The
  // two constants are fitted to the cases of tools/benchmark/estimate-cases.txt.
  constexpr double kWhenSaturated = 0.02;
  constexpr double kMoreWhenIdle = 0.07;
  const double idle = idle_share(attempt.estimate.statistics.utilisation);
  attempt.error_of_leaders = idle * launch.latency_bias();
  double& error = attempt.estimate.sample.error;
  error = std::hypot(error, kWhenSaturated + kMoreWhenIdle * idle, attempt.error_of_leaders);
  return attempt;
}

/// Runs samples, each with more detail than the last, until one can be trusted. None if they hang.
std::optional<Estimate> run_samples(AddressSlice& slice, const LaunchSurvey& survey,
                                    const GpuConfig& gpu, const SmGroups& groups, double budget,
                                    Device& device, const EstimateOptions& options) {
  constexpr double kMaxErrorOfLeaders = 0.08;
  // Reads of one line merge, whereas writes to it wait for each other.
  constexpr double kMaxHotReads = 0.15;
  constexpr double kMaxHotWrites = 0.02;
  constexpr double kMaxError = 0.5;
  // An observer cannot be given a second run, so it gets its own once the plan is settled.
  const bool is_observed = options.wrap || options.timing.observer != nullptr;
  EstimateOptions unobserved = options;
  unobserved.wrap = nullptr;
  unobserved.timing.observer = nullptr;
  std::optional<Device> trial;
  Device& used = is_observed ? trial.emplace(gpu) : device;

  SamplePlan plan = plan_sample(slice, survey, gpu, groups, budget, true);
  const SampleContext context{slice, gpu, survey, groups, plan};
  for (;; used.reset()) {
    try {
      Attempt attempt = run_sample(context, used, unobserved);
      const int all_partitions = attempt.estimate.sample.memory_partitions;
      // No warp waits for a write, so the backlog at a hot line has no steady state.
      if (attempt.hot_writes > kMaxHotWrites)
        throw functional::SliceObstacle("its writes or atomics pile up on a few lines");
      if (attempt.hot_reads > kMaxHotReads && plan.memory_partitions < all_partitions) {
        plan.memory_partitions = all_partitions;
      } else if (attempt.error_of_leaders > kMaxErrorOfLeaders && plan.gpc) {
        plan.gpc.reset();
      } else if (attempt.estimate.sample.error > kMaxError) {
        throw functional::SliceObstacle("the error bar of its sample is too wide");
      } else {
        if (is_observed) attempt = run_sample(context, device, options);
        return std::move(attempt.estimate);
      }
    } catch (const functional::SliceObstacle&) {
      used.reset();
      throw;
    } catch (const KernelHang&) {
      // The hang may be the kernel's, or come from cuts that leave its barriers out of phase.
      if (plan.kept == 1) break;
      plan = plan_sample(slice, survey, gpu, groups, budget, false);
    }
  }
  used.reset();
  return std::nullopt;
}

std::variant<Estimate, NoEstimate> estimate(const EstimateInput& input, Device& device,
                                            const EstimateOptions& options) {
  const GpuConfig& gpu = input.gpu;
  if (timing::LineGeometry(gpu.cache) != timing::LineGeometry())
    return NoEstimate{"samples need lines of 128 bytes and sectors of 32"};
  if (gpu.tlb.enabled || timing::PageTable::is_needed(gpu) || !options.timing.remote_ranges.empty())
    return NoEstimate{"a sample does not see every page that its launch uses"};
  AddressSlice slice(input.program, input.launch, input.regions, input.gpu);
  if (lacks_tensor_maps(input)) return NoEstimate{"its TMA descriptors lie in a buffer"};
  const std::optional<SmGroups> groups =
      find_sm_groups(input.gpu, input.launch,
                     compute_occupancy(input.gpu, input.program, input.launch).blocks_per_sm);
  if (!groups) return NoEstimate{"its clusters overlap on the SMs in no fixed pattern"};

  const double budget = static_cast<double>(options.budget) / (options.warm ? 2 : 1);
  std::optional<LaunchSurvey> survey;
  try {
    survey.emplace(slice, options.timing.threads, kSurveyEffort * budget);
  } catch (const KernelHang& hang) {
    return NoEstimate{hang.what()};
  }
  const double full = full_cost(*survey);
  if (full <= kSmallLaunch * budget)
    return NoEstimate{.reason = "the launch is small", .is_small = true};
  if (survey->has_empty_clusters()) return NoEstimate{"some of its blocks access no global memory"};
  const double target = std::clamp(kMaxShareOfFull * full, kSmallLaunch * budget, budget);

  if (auto result = run_samples(slice, *survey, input.gpu, *groups, target, device, options))
    return std::move(*result);
  return NoEstimate{"its sample hangs"};
}

}  // namespace
}  // namespace sampling

std::variant<Estimate, NoEstimate> estimate_launch(const EstimateInput& input, Device& device,
                                                   const EstimateOptions& options) {
  try {
    return sampling::estimate(input, device, options);
  } catch (const functional::SliceObstacle& obstacle) {
    return NoEstimate{obstacle.what()};
  }
}

std::optional<double> count_warp_instructions(const EstimateInput& input) try {
  if (sampling::lacks_tensor_maps(input)) return std::nullopt;
  sampling::AddressSlice slice(input.program, input.launch, input.regions, input.gpu);
  const sampling::LaunchSurvey survey(slice, 1, kEstimateBudget);
  return std::accumulate(survey.executions().begin(), survey.executions().end(), 0.0);
} catch (const functional::SliceObstacle&) {
  return std::nullopt;
}

}  // namespace hgemmsim
