#pragma once

#include <vector>

#include "sim/sampling/survey.hpp"

namespace hgemmsim::sampling {

/// A cluster whose main loops are shortened. Timing sees an ordinary trace with fewer iterations.
struct CutCluster {
  /// The jumps of each warp, ordered as ClusterSurvey::loops.
  std::vector<std::vector<functional::LoopJump>> jumps;
  std::vector<double> executions;  ///< Those that remain, by PC.
};

/// Keeps about the share `kept` of each main loop, but enough iterations to measure its rate. Warps
/// that synchronise skip the same number of waits, so their barriers stay in phase.
CutCluster cut_loops(const ClusterSurvey& survey, double kept);

}  // namespace hgemmsim::sampling
