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

std::optional<std::string> find_obstacle(const EstimateInput& input, const AddressSlice& slice) {
  const auto holds_map = [](const Parameter& one) { return one.bytes >= kTensorMapBytes; };
  const auto has_data = [](const MemoryRegion& region) { return region.data != nullptr; };
  if (!slice.obstacle() &&
      std::ranges::count(input.program.instructions, Opcode::cp_tensor, &Instruction::opcode) > 0 &&
      std::ranges::none_of(input.program.parameters, holds_map) &&
      std::ranges::none_of(input.regions, has_data))
    return "its TMA descriptors lie in a buffer";
  return slice.obstacle();
}

/// An SM with a saturated unit runs alike whatever memory does, and one that waits does not. The
/// terms are fitted so that the error bar covers nine in ten of the tuned cases of
/// tools/benchmark/estimate-cases.txt.
double error_of_sampled_sms(const Utilisation& use) {
  constexpr double kWhenSaturated = 0.015;
  constexpr double kMoreWhenIdle = 0.05;
  const double busiest = std::max({use.issue, use.l1_and_shared, std::ranges::max(use.pipes)});
  return kWhenSaturated + kMoreWhenIdle * (1 - busiest);
}

Estimate run_sample(const SampleContext& context, Device& device, const EstimateOptions& options) {
  TimingOptions timing = options.timing;
  if (options.warm) {
    SampledLaunch warm_up(context);
    timing.sampler = &warm_up;
    device.run(warm_up, timing);
  }
  SampledLaunch launch(context);
  timing.sampler = &launch;
  Statistics statistics = device.run(options.wrap ? options.wrap(launch) : launch, timing);
  SampleSummary sample = launch.summary();
  sample.error = std::hypot(sample.error, error_of_sampled_sms(statistics.utilisation));
  return {std::move(statistics), sample};
}

/// None if the sample hangs. That may be the kernel's fault, or that of cuts which leave its
/// barriers out of phase.
std::optional<Estimate> try_sample(const SampleContext& context, Device& device,
                                   const EstimateOptions& options) {
  EstimateOptions unobserved = options;
  unobserved.wrap = nullptr;
  unobserved.timing.observer = nullptr;
  const bool is_observed = options.wrap || options.timing.observer != nullptr;
  try {
    if (!is_observed) return run_sample(context, device, options);
    // An observer cannot be given a second run, so the sample is tried without it first.
    Device trial(context.gpu);
    run_sample(context, trial, unobserved);
  } catch (const KernelHang&) {
    if (!is_observed) device.reset();
    return std::nullopt;
  }
  return run_sample(context, device, options);
}

std::variant<Estimate, NoEstimate> estimate(const EstimateInput& input, Device& device,
                                            const EstimateOptions& options) {
  AddressSlice slice(input.program, input.launch, input.regions, input.gpu);
  if (const auto obstacle = find_obstacle(input, slice)) return NoEstimate{*obstacle};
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
  if (full <= kSmallLaunch * budget) return NoEstimate{"the launch is small"};
  const double target = std::clamp(kMaxShareOfFull * full, kSmallLaunch * budget, budget);

  for (const bool may_cut_loops : {true, false}) {
    const SamplePlan plan = plan_sample(slice, *survey, input.gpu, *groups, target, may_cut_loops);
    const SampleContext context{slice, input.gpu, *survey, *groups, plan};
    if (std::optional<Estimate> result = try_sample(context, device, options)) return *result;
    if (plan.kept == 1) break;
  }
  return NoEstimate{"its sample hangs"};
}

}  // namespace
}  // namespace sampling

std::variant<Estimate, NoEstimate> estimate_launch(const EstimateInput& input, Device& device,
                                                   const EstimateOptions& options) {
  return sampling::estimate(input, device, options);
}

std::optional<double> count_warp_instructions(const EstimateInput& input) {
  sampling::AddressSlice slice(input.program, input.launch, input.regions, input.gpu);
  if (sampling::find_obstacle(input, slice)) return std::nullopt;
  const sampling::LaunchSurvey survey(slice, 1, kEstimateBudget);
  return std::accumulate(survey.executions().begin(), survey.executions().end(), 0.0);
}

}  // namespace hgemmsim
