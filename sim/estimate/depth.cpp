#include "sim/estimate/depth.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hgemmsim::estimate {
namespace {

/// A kernel's tile, times its unrolling and its splits of K, may be this many steps long.
constexpr std::int64_t kMaxSteps = 64;
/// The longer sample against the shorter. Close together, their difference is mostly noise; far
/// apart, the shorter one is all prologue and epilogue.
constexpr std::int64_t kLengthRatio = 3;
/// Samples that are together over this share of the real depth save too little.
constexpr double kMaxDepth = 0.8;
/// A deeper cut than to this part of the real depth is worth Budget::most.
constexpr std::int64_t kMildCut = 2;
/// The share of the instructions that a straight line may get wrong.
constexpr double kMaxMiscounted = 0.005;
/// The line is checked at the real depth if one cluster costs less there, and else nearer by.
constexpr double kMaxCheckCost = 5e6;
constexpr std::int64_t kNearCheck = 8;
constexpr std::uint64_t kClustersForCost = 4;

/// The elements in a line of the caches, for the narrowest type that the workload uses.
std::int64_t elements_per_line(const Workload& workload) {
  std::int64_t most = 1;
  for (const BufferSpec& buffer : workload.buffers)
    most = std::max<std::int64_t>(most, kLineBytes / element_traits(buffer.type).bytes);
  return most;
}

/// The versions of a problem whose depth is a whole number of steps, plus the real remainder.
class DepthSeries {
 public:
  DepthSeries(const Problem& problem, std::size_t param, std::int64_t step)
      : problem_(problem), param_(param), step_(step), real_steps_(problem.param(param) / step) {}

  std::vector<Plan::Sample> choose(std::uint64_t clusters, Budget budget) const {
    const std::optional<CostLine> cost =
        fit_cost(clusters, budget.usual / static_cast<double>(clusters));
    if (!cost) return {};
    const auto affordable = [&](double total) {
      const double steps = (total / static_cast<double>(clusters) - 2 * cost->fixed) / cost->step;
      return static_cast<std::int64_t>(std::clamp<double>(steps, 0, real_steps_));
    };
    const std::int64_t both =
        std::clamp(real_steps_ / kMildCut, affordable(budget.usual), affordable(budget.most));
    const std::int64_t few = std::max<std::int64_t>(both / (kLengthRatio + 1), 1);
    const std::int64_t many = std::max(both - few, 2 * few);
    if (static_cast<double>(few + many) > kMaxDepth * static_cast<double>(real_steps_)) return {};

    const bool check_all =
        cost->fixed + cost->step * static_cast<double>(real_steps_) < kMaxCheckCost;
    if (!is_straight(few, many, check_all ? real_steps_ : std::min(real_steps_, kNearCheck * many)))
      return {};
    const double weight = weight_of_longer(few, many, real_steps_);
    std::vector<Plan::Sample> samples;
    for (const auto& [steps, share] : {std::pair{many, weight}, std::pair{few, 1 - weight}}) {
      if (std::optional<Problem> problem = at(steps)) {
        samples.push_back(
            {std::move(*problem), share,
             static_cast<double>(value(steps)) / static_cast<double>(value(real_steps_))});
      }
    }
    return samples;
  }

 private:
  struct CostLine {
    double fixed, step;
  };

  static double weight_of_longer(std::int64_t few, std::int64_t many, std::int64_t target) {
    return static_cast<double>(target - few) / static_cast<double>(many - few);
  }

  std::int64_t value(std::int64_t steps) const {
    return problem_.param(param_) - (real_steps_ - steps) * step_;
  }
  std::optional<Problem> at(std::int64_t steps) const {
    return problem_.with(param_, value(steps));
  }

  /// The cost of a cluster, measured near where it reaches `wanted`.
  std::optional<CostLine> fit_cost(std::uint64_t clusters, double wanted) const {
    std::optional<Survey> before = survey_variant(at(1), clusters, kClustersForCost);
    for (std::int64_t steps = 1; before && 2 * steps <= real_steps_; steps *= 2) {
      std::optional<Survey> after = survey_variant(at(2 * steps), clusters, kClustersForCost);
      if (!after) break;
      if (after->cost > wanted / 4 || 4 * steps > real_steps_) {
        const double growth = after->cost - before->cost;
        if (growth <= 0) break;
        return CostLine{before->cost - growth, growth / static_cast<double>(steps)};
      }
      before = std::move(after);
    }
    return std::nullopt;
  }

  bool is_straight(std::int64_t few, std::int64_t many, std::int64_t target) const {
    const std::optional<Survey> shorter = survey_variant(at(few), 1, 1);
    const std::optional<Survey> longer = survey_variant(at(many), 1, 1);
    const std::optional<Survey> actual = survey_variant(at(target), 1, 1);
    if (!shorter || !longer || !actual) return false;
    const double weight = weight_of_longer(few, many, target);
    double miscounted = 0;
    for (std::size_t pc = 0; pc < actual->executions.size(); ++pc) {
      miscounted += std::abs(std::lerp(shorter->executions[pc], longer->executions[pc], weight) -
                             actual->executions[pc]);
    }
    return miscounted <= kMaxMiscounted * actual->instructions;
  }

  const Problem& problem_;
  std::size_t param_;
  std::int64_t step_, real_steps_;
};

}  // namespace

std::optional<Survey> survey_variant(const std::optional<Problem>& variant, std::uint64_t among,
                                     std::uint64_t most) try {
  if (!variant) return std::nullopt;
  return survey(*variant, among, most, kMaxClusterCost);
} catch (const KernelFault&) {
  return std::nullopt;
}

std::optional<Depth> find_depth(const Problem& real) {
  const std::optional<Gemm>& gemm = real.workload().gemm;
  const std::int64_t line = elements_per_line(real.workload());
  for (std::size_t param = real.workload().params.size(); param-- > 0;) {
    const std::int64_t value = real.param(param);
    for (std::int64_t step = line; step <= kMaxSteps * line && 2 * step <= value; step *= 2) {
      const std::int64_t shortest = step + value % step;
      const std::optional<Problem> cut = real.with(param, shortest);
      if (!cut) continue;
      if (const std::optional<Gemm>& other = cut->workload().gemm;
          gemm && other && other->k == gemm->k)
        break;
      if (survey_variant(cut, cut->clusters(), 2)) return Depth{param, step, shortest};
    }
  }
  return std::nullopt;
}

std::vector<Plan::Sample> shorten(const Problem& problem, const Depth& depth,
                                  std::uint64_t clusters, Budget budget) {
  for (std::int64_t step = depth.step; step <= kMaxSteps * depth.step; step *= 2) {
    std::vector<Plan::Sample> samples =
        DepthSeries(problem, depth.param, step).choose(clusters, budget);
    if (!samples.empty()) return samples;
  }
  return {};
}

}  // namespace hgemmsim::estimate
