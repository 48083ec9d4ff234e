#include "sim/estimate/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/estimate/depth.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim::estimate {
namespace {

/// A sample must hold a whole wave that is neither the start nor the end of the launch.
constexpr std::uint64_t kMinWaves = 2;
constexpr double kMinTiles = 3;
/// With more waves than this, the last one is too small a part to be worth a place in the sample.
constexpr std::uint64_t kWavesThatHideTheTail = 50;
/// With fewer, how the last blocks happen to fall matters too much for any wave to be left out.
constexpr std::uint64_t kWavesThatMayBeCut = 6;
/// What is over the budget by less than these is not cut: a sample, and the whole launch.
constexpr double kSlack = 1.25, kSlackOfWhole = 1.5;
/// If no wave is added, the line runs through the samples' ragged ends, and needs longer ones.
constexpr double kMoreForEnds = 2;
/// How far the blocks of a sample may differ from the others, in instructions on average.
constexpr double kMaxDifference = 0.05;
constexpr std::uint64_t kClustersForSize = 4, kClustersForSpread = 48;
/// M and N are cut by multiples of this, so that a partial tile stays as it is.
constexpr std::int64_t kWidthStep = 256;

class Planner {
 public:
  Planner(const Problem& real, double budget)
      : real_(real), budget_(budget), wave_(real.wave()), narrowed_(real) {
    plan_.clusters = real.clusters();
  }

  Plan plan() && {
    plan_.refusal = choose_samples();
    if (!plan_.refusal.empty()) plan_.samples.clear();
    return std::move(plan_);
  }

 private:
  /// Returns why there are none, or nothing.
  std::string choose_samples() {
    if (real_.follows_data()) {
      return "its branches or addresses depend on values in global memory, such as its data or "
             "another block's progress, so some blocks cannot stand for all";
    }
    if (fits(real_, real_.clusters(), kSlackOfWhole)) return "it is small enough";

    try_last_cluster(real_);
    depth_ = find_depth(real_);
    if (real_.clusters() <= kMinWaves * wave_) {
      drop_tiles();
    } else if (blocks_are_alike()) {
      drop_waves();
    } else {
      return "its blocks differ too much in their work for the first to stand for all";
    }
    if (depth_ && !fits(narrowed_, plan_.clusters)) {
      const double most = plan_.added_waves == 0 ? kMoreForEnds * budget_ : budget_;
      plan_.samples = shorten(narrowed_, *depth_, plan_.clusters, {budget_, most});
    }
    if (plan_.samples.empty()) {
      if (plan_.added_waves == 0) {
        return "it has few waves, and no parameter of the workload shortens its loops in "
               "proportion while the grid and the code stay the same";
      }
      plan_.samples.push_back({narrowed_});
    }
    count_instructions();
    return "";
  }

  /// The cost of the first `clusters`; none if it is far over the budget.
  std::optional<double> cost(const Problem& problem, std::uint64_t clusters) const {
    const auto count = static_cast<double>(clusters);
    const std::optional<Survey> seen =
        survey(problem, clusters, kClustersForSize, 2 * kSlack * budget_ / count);
    return seen ? std::optional(seen->cost * count) : std::nullopt;
  }

  bool fits(const Problem& problem, std::uint64_t clusters, double slack = kSlack) const {
    const std::optional<double> total = cost(problem, clusters);
    return total && *total <= slack * budget_;
  }

  /// As quick to survey as it can be made.
  std::optional<Problem> shallow(const Problem& problem) const {
    return depth_ ? problem.with(depth_->param, depth_->shortest) : problem;
  }

  bool blocks_are_alike() const {
    const std::optional<Problem> problem = shallow(real_);
    const auto first = survey_variant(problem, kMinWaves * wave_, kClustersForSpread);
    const auto all = survey_variant(problem, real_.clusters(), kClustersForSpread);
    return first && all &&
           std::abs(first->instructions - all->instructions) <= kMaxDifference * all->instructions;
  }

  /// Leaves out whole waves, so that the sample ends as the real launch does.
  void drop_waves() {
    const std::uint64_t all = real_.clusters();
    if (all < kWavesThatMayBeCut * wave_) return;
    const std::uint64_t tail = all / wave_ < kWavesThatHideTheTail ? all % wave_ : 0;
    std::uint64_t kept = kMinWaves * wave_ + tail;
    // Blocks that share an SM start in step, and run faster once they have drifted apart.
    if (const std::optional<Problem> brief = shallow(real_);
        real_.blocks_per_sm() > 1 && brief && fits(*brief, kept + wave_))
      kept += wave_;
    if (const std::optional<double> least = cost(real_, kept);
        least && *least <= kSlack * budget_) {
      const double spare = std::max(budget_ / *least - 1, 0.0) * static_cast<double>(kept);
      kept = std::min(kept + static_cast<std::uint64_t>(spare) / wave_ * wave_, all);
    }
    plan_.clusters = kept;
    plan_.waves = share(kept, wave_);
    plan_.work = share(all, kept);
    // The launch lasts as long as its busiest SM, and that runs a whole number of blocks.
    const std::uint64_t places = real_.blocks_per_sm();
    plan_.added_waves = share(divide_up((all - kept) * places, wave_), places);
  }

  /// The real problem, and then with its widest parameter but the depth halved, again and again.
  std::vector<Problem> narrower_versions() const {
    std::vector<Problem> versions = {real_};
    std::vector<std::size_t> params(real_.workload().params.size());
    std::iota(params.begin(), params.end(), 0);
    if (depth_) std::erase(params, depth_->param);
    while (!params.empty()) {
      const Problem& last = versions.back();
      const auto widest =
          std::ranges::max_element(params, {}, [&](std::size_t i) { return last.param(i); });
      const std::int64_t cut = last.param(*widest) / 2 / kWidthStep * kWidthStep;
      if (auto half = cut > 0 ? last.with(*widest, last.param(*widest) - cut) : std::nullopt) {
        versions.push_back(std::move(*half));
      } else {
        params.erase(widest);
      }
    }
    return versions;
  }

  /// Persistent blocks go through tile after tile, and in the narrowest version through one. This
  /// keeps a version that has a few. The instruction that runs most serves to count them.
  void drop_tiles() {
    std::vector<Problem> versions = narrower_versions();
    if (versions.size() == 1) return;
    const auto look = [&](const Problem& version, std::uint64_t most) {
      return survey_variant(shallow(version), plan_.clusters, most);
    };
    const std::optional<Survey> whole = look(real_, plan_.clusters);
    const std::optional<Survey> narrowest = look(versions.back(), kClustersForSize);
    if (!whole || !narrowest) return;
    const auto pc = std::ranges::max_element(whole->executions) - whole->executions.begin();
    const double tile = narrowest->most_executions[pc];
    if (tile == 0) return;

    std::size_t chosen = versions.size() - 1;
    for (; chosen > 0; --chosen) {
      const std::optional<Survey> seen = look(versions[chosen], kClustersForSize);
      if (!seen) return;
      if (seen->most_executions[pc] >= kMinTiles * tile) break;
    }
    while (chosen > 0 && fits(versions[chosen - 1], plan_.clusters)) --chosen;
    if (chosen == 0) return;
    const std::optional<Survey> part = look(versions[chosen], plan_.clusters);
    if (!part || whole->most_executions[pc] <= part->most_executions[pc]) return;
    narrowed_ = std::move(versions[chosen]);
    plan_.waves = part->executions[pc] / tile;
    plan_.work = whole->executions[pc] / part->executions[pc];
    plan_.added_waves = (whole->most_executions[pc] - part->most_executions[pc]) / tile;
  }

  void count_instructions() {
    for (const Plan::Sample& sample : plan_.samples) {
      const std::optional<Survey> seen =
          survey_variant(sample.problem, plan_.clusters, kClustersForSize);
      if (seen) plan_.instructions += sample.weight * seen->instructions;
    }
    plan_.instructions *= static_cast<double>(plan_.clusters) * plan_.work;
  }

  const Problem& real_;
  double budget_;
  std::uint64_t wave_;
  std::optional<Depth> depth_;
  Problem narrowed_;  ///< The real problem, or one with fewer tiles.
  Plan plan_;
};

}  // namespace

Plan make_plan(const Problem& real, double budget) { return Planner(real, budget).plan(); }

}  // namespace hgemmsim::estimate
