#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/sampling/survey.hpp"

namespace hgemmsim::sampling {

/// Where a launch's clusters run. An SM group is a set of SMs that holds one cluster in each of its
/// block slots; without clusters, it is one SM.
struct SmGroups {
  std::vector<std::vector<int>> sms;  ///< Of each group that gets a cluster, by block rank.
  int slots = 1;                      ///< The most clusters that a group holds at once.

  std::uint64_t wave() const { return sms.size() * slots; }
};

/// None if the CTA scheduler would fit more clusters on the GPU than fixed groups can hold.
std::optional<SmGroups> find_sm_groups(const GpuConfig& gpu, const Launch& launch,
                                       int blocks_per_sm);

/// The host's work is counted in the time that it takes to simulate one warp instruction. These are
/// the costs of a line's lookup in L1, of a request's copy for a follower, and of serving a
/// request.
constexpr double kCostOfLine = 0.1;
constexpr double kCostOfCopy = 0.025;
constexpr double kCostOfRequest = 0.6;

/// Which part of a launch is simulated.
struct SamplePlan {
  int leaders = 0;  ///< SM groups that are simulated in detail.
  /// The GPC from which they are taken. Without one, they are spread over all GPCs.
  std::optional<int> gpc;
  int memory_partitions = 0;
  /// The first so many clusters are run: whole waves, and as many more as the launch's last wave.
  std::uint64_t clusters = 0;
  double kept = 1;           ///< The share of each main loop's iterations.
  double loop_stretch = 1;   ///< The loops' real work over their work in the sample.
  double l2_read_share = 1;  ///< See MemorySystem::set_sample().
  /// If a sample would still cost too much, it stops at this cost, which is about this share of it.
  std::optional<double> max_cost;
  double share_before_stop = 1;
};

/// The cost of simulating the whole launch.
double full_cost(const LaunchSurvey& survey);

/// Plans a sample that costs about `budget`.
SamplePlan plan_sample(AddressSlice& slice, const LaunchSurvey& survey, const GpuConfig& gpu,
                       const SmGroups& groups, double budget, bool may_cut_loops);

}  // namespace hgemmsim::sampling
