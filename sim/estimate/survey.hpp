#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/estimate/problem.hpp"

// Executes a few clusters without timing, to learn how much they do. A fault of theirs is thrown.
namespace hgemmsim::estimate {

/// A cluster that costs more would take too long to execute for a survey.
constexpr double kMaxClusterCost = 30e6;

/// Of the average cluster among those that were executed.
struct Survey {
  double instructions = 0;
  /// What timing it would take, in warp instructions. Lines of global memory add to it.
  double cost = 0;
  std::vector<double> executions;       ///< Of each instruction, with a lane enabled.
  std::vector<double> most_executions;  ///< The same in whichever cluster has most.
};

/// Looks at the first, the last and then scattered clusters among the first `among`, until it has
/// seen `most` or has spent enough. None if one of them costs over `limit`.
std::optional<Survey> survey(const Problem& problem, std::uint64_t among, std::uint64_t most,
                             double limit);

/// Gives a source that shows only this cluster of a launch.
using ClusterSource = std::function<std::unique_ptr<TraceSource>(std::uint64_t cluster)>;
std::optional<Survey> survey(const ClusterSource& source, std::uint64_t among, std::uint64_t most,
                             double limit);

/// Executes the last cluster, or its start if it is long: there an index is likeliest to overflow.
void try_last_cluster(const Problem& problem);

/// The bytes of the distinct lines of global memory that the first `clusters` read.
double bytes_read(const Problem& problem, std::uint64_t clusters);

}  // namespace hgemmsim::estimate
