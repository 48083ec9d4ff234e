#include "sim/sampling/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "sim/isa/cluster.hpp"
#include "sim/sampling/address_stream.hpp"
#include "sim/sampling/loop_cuts.hpp"
#include "sim/timing/cluster_dispatcher.hpp"
#include "sim/timing/gpc_layout.hpp"
#include "sim/timing/memory/address_map.hpp"

namespace hgemmsim::sampling {
namespace {

/// Finding a follower block's addresses.
constexpr double kCostOfBlock = 40;

/// The cost of one cluster.
struct ClusterCost {
  double sm = 0;
  double requests = 0;
};

/// For the mean cluster, if the reference cluster has these executions.
ClusterCost cost_of(const LaunchSurvey& survey, const std::vector<double>& executions) {
  ClusterCost cost;
  for (std::size_t pc = 0; pc < executions.size(); ++pc) {
    cost.sm += executions[pc] * (1 + kCostOfLine * survey.accesses()[pc].lines);
    cost.requests += executions[pc] * survey.accesses()[pc].requests;
  }
  const double mean =
      survey.weigh(survey.executions()).total() / static_cast<double>(survey.clusters());
  const double share = mean / std::max(survey.weigh(survey.reference().executions).total(), 1.0);
  return {cost.sm * share, cost.requests * share};
}

/// The bytes that the first wave reads in one iteration of its main loops.
double bytes_per_iteration(AddressSlice& slice, const LaunchSurvey& survey, std::uint64_t wave) {
  constexpr std::uint64_t kMaxClusters = 512;
  constexpr std::uint64_t kInstructions = 1500;  // Enough for a prologue and one iteration.
  const std::uint64_t clusters = std::min({wave, survey.clusters(), kMaxClusters});
  const AccessTable table(survey.accesses());
  std::vector<std::set<std::uint64_t>> lines(table.size());
  functional::IndependentWarp runner(slice);
  AddressStream stream;
  for (std::uint64_t cluster = 0; cluster < clusters; ++cluster) {
    record_addresses(runner, table, block_at_place(slice.launch(), {cluster, 0}), {}, kInstructions,
                     stream);
    for (std::size_t access = 0; access < table.size(); ++access) {
      if (!stream.addresses[access].empty()) lines[access].insert(stream.addresses[access][0]);
    }
  }
  double bytes = 0;
  for (const std::vector<PeriodicLoop>& loops : survey.reference().loops) {
    if (loops.empty()) continue;
    for (const std::uint32_t pc : loops.back().pcs) {
      if (const int access = table.index_of(pc); access != AccessTable::kNone) {
        bytes += survey.accesses()[pc].new_bytes * static_cast<double>(lines[access].size()) /
                 loops.back().jump.period;
      }
    }
  }
  return bytes;
}

class Planner {
 public:
  Planner(const LaunchSurvey& survey, const GpuConfig& gpu, const SmGroups& groups, double budget)
      : survey_(survey),
        groups_(groups),
        budget_(budget),
        all_partitions_(timing::AddressMap(gpu).memory_partitions()),
        cost_(cost_of(survey, survey.reference().executions)) {
    // A tile's latency is that of its slowest line, so the sample needs a channel for each group
    // of channels that refreshes together.
    constexpr int kMaxRefreshGroups = 10;  // More would cost too much of the budget.
    const int refresh_groups =
        std::min(kMaxRefreshGroups, divide_up(gpu.dram.channels, gpu.dram.refresh_group));
    const int least = divide_up(refresh_groups * all_partitions_, gpu.dram.channels);
    plan_.memory_partitions = std::min(std::max(least, 2), all_partitions_);
    plan_.clusters = survey.clusters();

    // A larger GPC's SMs get less of the crossbar. In a short launch the largest GPC ends last,
    // whereas in a long one it merely takes fewer blocks.
    const std::vector<std::vector<int>> gpcs = timing::sms_by_gpc(gpu.sm);
    std::vector<int> by_size(gpcs.size());
    std::iota(by_size.begin(), by_size.end(), 0);
    std::ranges::stable_sort(by_size, {}, [&](int gpc) { return gpcs[gpc].size(); });
    const bool is_short = survey.clusters() <= 2 * groups.wave();
    plan_.gpc = is_short ? by_size.back() : by_size[by_size.size() / 2];
    gpc_sms_ = static_cast<int>(gpcs[*plan_.gpc].size());
    plan_.leaders = leaders_for(gpc_sms_);
  }

  /// Each step gives up some detail, the least valuable first, until the sample fits the budget.
  SamplePlan run(bool may_cut_loops) {
    if (fits()) {
      spend_the_rest();
      return plan_;
    }
    cut_waves(4);
    if (!fits()) plan_.leaders = leaders_for(gpc_sms_ / 2);
    cut_waves(3);
    if (cost() > 3 * budget_) plan_.leaders = leaders_for(gpc_sms_ / 4);
    if (may_cut_loops && cost() > kTolerance * budget_) cut_loops_to_fit();
    if (cost() > kTolerance * budget_) plan_.leaders = leaders_for(gpc_sms_ / 4);
    if (cost() > kTolerance * budget_) cut_waves(2);
    if (cost() > kTolerance * budget_) plan_.leaders = leaders_for(2);
    if (cost() > 1.5 * budget_) {
      // The rest goes to the surveys of such long blocks.
      plan_.max_cost = budget_ / 2;
      plan_.share_before_stop = *plan_.max_cost / cost();
    }
    return plan_;
  }

 private:
  static constexpr double kTolerance = 1.3;

  /// At least two leaders are needed for an error bar.
  int leaders_for(int sms) const {
    const auto wanted = std::max<std::size_t>(sms / groups_.sms[0].size(), 2);
    return static_cast<int>(std::min(wanted, groups_.sms.size()));
  }

  double cost() const {
    const double sm_share = plan_.leaders / static_cast<double>(groups_.sms.size());
    const double memory_share = static_cast<double>(plan_.memory_partitions) / all_partitions_;
    return static_cast<double>(plan_.clusters) *
           (kCostOfBlock * static_cast<double>(groups_.sms[0].size()) + cost_.sm * sm_share +
            cost_.requests * (kCostOfCopy + kCostOfRequest * memory_share));
  }
  bool fits() const { return cost() <= budget_; }

  void spend_the_rest() {
    for (SamplePlan fitting = plan_;; fitting = plan_) {
      plan_.leaders = std::min(2 * plan_.leaders, static_cast<int>(groups_.sms.size()));
      if (!fits()) return void(plan_ = fitting);
      fitting = plan_;
      plan_.memory_partitions = std::min(2 * plan_.memory_partitions, all_partitions_);
      if (!fits()) return void(plan_ = fitting);
      if (plan_.memory_partitions == all_partitions_ &&
          std::cmp_equal(plan_.leaders, groups_.sms.size()))
        return;
    }
  }

  /// Keeps as many whole waves as fit, but at least `least`.
  void cut_waves(std::uint64_t least) {
    const std::uint64_t wave = groups_.wave();
    const std::uint64_t last_wave = survey_.clusters() % wave;
    const auto affordable =
        static_cast<std::uint64_t>(static_cast<double>(plan_.clusters) * budget_ / cost());
    const std::uint64_t waves = (affordable - std::min(affordable, last_wave)) / wave;
    plan_.clusters = std::min(survey_.clusters(), std::max(waves, least) * wave + last_wave);
  }

  void keep_of_loops(double kept) {
    const ClusterSurvey& reference = survey_.reference();
    const CutCluster cut = cut_loops(reference, kept);
    const double stretch =
        ratio(survey_.weigh(reference.executions).loop, survey_.weigh(cut.executions).loop);
    plan_.kept = stretch > 1 ? kept : 1;
    plan_.loop_stretch = stretch;
    cost_ = cost_of(survey_, cut.executions);
  }

  void cut_loops_to_fit() {
    constexpr double kStep = 0.8;
    double kept = std::min(kStep, budget_ / cost());
    keep_of_loops(0);
    if (!fits()) return;
    for (keep_of_loops(kept); !fits();) keep_of_loops(kept *= kStep);
  }

  const LaunchSurvey& survey_;
  const SmGroups& groups_;
  double budget_;
  int all_partitions_;
  int gpc_sms_ = 0;  ///< Of the leaders' GPC.
  ClusterCost cost_;
  SamplePlan plan_;
};

}  // namespace

std::optional<SmGroups> find_sm_groups(const GpuConfig& gpu, const Launch& launch,
                                       int blocks_per_sm) {
  const std::uint64_t clusters = cluster_grid(launch).count();
  SmGroups groups;
  std::uint64_t first_wave = 0;
  if (!timing::is_dispatched_in_clusters(gpu, launch)) {
    for (int sm = 0; sm < gpu.sm.count && std::cmp_less(sm, clusters); ++sm)
      groups.sms.push_back({sm});
  } else {
    timing::ClusterDispatcher(gpu, launch, 1, 0)
        .dispatch(1, [&](std::span<const int> sms, std::uint64_t /*cluster*/, Cycle /*arrival*/) {
          groups.sms.emplace_back(sms.begin(), sms.end());
        });
    timing::ClusterDispatcher(gpu, launch, blocks_per_sm, 0)
        .dispatch(1, [&](std::span<const int>, std::uint64_t, Cycle) { ++first_wave; });
  }
  groups.slots = static_cast<int>(std::min<std::uint64_t>(
      blocks_per_sm, divide_up<std::uint64_t>(clusters, groups.sms.size())));
  if (first_wave > groups.wave()) return std::nullopt;
  return groups;
}

double full_cost(const LaunchSurvey& survey) {
  const ClusterCost cost = cost_of(survey, survey.reference().executions);
  return static_cast<double>(survey.clusters()) * (cost.sm + kCostOfRequest * cost.requests);
}

SamplePlan plan_sample(AddressSlice& slice, const LaunchSurvey& survey, const GpuConfig& gpu,
                       const SmGroups& groups, double budget, bool may_cut_loops) {
  SamplePlan plan = Planner(survey, gpu, groups, budget).run(may_cut_loops);
  if (plan.loop_stretch == 1) return plan;
  // Shorter loops read less, so L2 shrinks with them: a later wave then finds a line only if it
  // would in the real launch. The lines that blocks share at one time must still fit.
  constexpr double kSharedIterations = 8;
  const double in_use = kSharedIterations * bytes_per_iteration(slice, survey, groups.wave());
  plan.l2_read_share =
      std::clamp(in_use * gpu.l2.partitions / gpu.l2.bytes, 1 / plan.loop_stretch, 1.0);
  return plan;
}

}  // namespace hgemmsim::sampling
