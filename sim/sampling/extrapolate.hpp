#pragma once

#include <vector>

#include "sim/sampling/leader.hpp"
#include "sim/timing/launch_totals.hpp"
#include "sim/timing/sample_summary.hpp"

namespace hgemmsim::sampling {

/// The state of a sample at one moment, counted from its start.
struct Milestone {
  Cycle cycles = 0;
  double microseconds = 0;
  Work work;  ///< Of the leaders and their followers.
  timing::MemorySystem::Activity memory;
};

/// What a sample has shown, apart from the timing model's own totals.
struct Observations {
  /// The work that each cluster did, or that its leader did for it, in the order of their starts.
  std::vector<Work> clusters;
  Work all_work, leaders_work;
  Work leaders_real_work;  ///< Of the leaders' clusters, had they run uncut and to their ends.
  std::uint64_t leaders_clusters = 0;
  Rates rates;
  std::vector<Milestone> milestones;
  timing::MemorySystem::Activity memory;  ///< Of the sampled memory partitions.
  double elapsed_us = 0;
  bool was_stopped = false;
};

/// Turns the totals of a sample into those of the whole launch. The sample's memory traffic is in
/// `observations`; `totals` has only what came before it, which is not scaled.
SampleSummary extrapolate(const SampleContext& context, const Observations& observations,
                          timing::LaunchTotals& totals);

}  // namespace hgemmsim::sampling
