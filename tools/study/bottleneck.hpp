#pragma once

#include <string>
#include <vector>

#include "tools/study/resources.hpp"
#include "tools/study/worker_pool.hpp"

namespace hgemmsim::study {

struct BottleneckOptions {
  double factor = 2;
  int rounds = 1;                  ///< Each round keeps the previous round's best change.
  bool each_key = false;           ///< Single keys instead of the named resources.
  std::vector<std::string> names;  ///< The resources to try; all if empty.
};

struct Trial {
  Resource resource;
  Point point;
  Result result;
  double speedup = 0;  ///< Relative to the round's baseline; 0 if the trial did not run.
};

struct Round {
  Point point;
  Result start;
  std::vector<Trial> trials;         ///< The largest gain first.
  std::vector<std::string> untried;  ///< Resources that cannot grow.
};

/// Simulates the point with more of each resource in turn. Throws as `run` would for the point
/// itself.
std::vector<Round> find_bottlenecks(Point point, const BottleneckOptions& options,
                                    WorkerPool& pool);

std::string bottleneck_text(const std::vector<Round>& rounds, double factor);
std::string bottleneck_json(const std::vector<Round>& rounds, double factor);

}  // namespace hgemmsim::study
