#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "sim/analysis/tap.hpp"
#include "sim/trace/hazard.hpp"

namespace hgemmsim::analysis {

/// Finds data races in shared memory: conflicting accesses with no happens-before order, whichever
/// came first in this run. These include missing proxy fences, and uses of an mbarrier that may
/// precede its initialisation. Lanes of one warp count as ordered. The executor must compute all
/// values.
class RaceChecker final : public Watcher {
 public:
  /// After `max_clusters` clusters have finished, the checker ends the launch by throwing
  /// SeenEnough.
  explicit RaceChecker(std::uint64_t max_clusters = UINT64_MAX);
  ~RaceChecker() override;

  void on_source(const TraceSource& source) override;
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override;

  /// Called after the launch. Adds the races to the report's hazards, and drops the executor's
  /// hazards that a race explains.
  void add_hazards(Report& report) const;

 private:
  class Cluster;
  class Block;

  void merge(const HazardLog& found);

  std::uint64_t max_clusters_, finished_clusters_ = 0;
  const TraceSource* source_ = nullptr;
  std::uint32_t cell_bytes_ = 0;  ///< The width of the narrowest access.
  std::vector<bool> is_atomic_;
  std::mutex mutex_;
  HazardLog hazards_;
  /// Partly started clusters, each with the number of its blocks that have started.
  std::map<std::uint64_t, std::pair<std::shared_ptr<Cluster>, std::uint64_t>> starting_;
};

/// Runs the start of a workload again under the race check, and adds what that finds to the report
/// of a run whose product was wrong.
void explain_wrong_result(Session& session, RunRequest request, Report& report);

}  // namespace hgemmsim::analysis
