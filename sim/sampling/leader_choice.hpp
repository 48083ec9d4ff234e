#pragma once

#include <optional>
#include <span>
#include <vector>

namespace hgemmsim::sampling {

/// What an SM group gets in the first wave.
struct FirstWaveLoad {
  int gpc = 0;
  int clusters = 0;
  double work = 0;
};

/// Divides the SM groups into `leaders` sets of similar load, and returns each set with its leader
/// first. A leader has the highest load of its set. The leaders lie in GPC `gpc` where they can,
/// because the SMs of one GPC merge their reads and thereby keep each other in step. Without
/// a `gpc`, each comes from another.
std::vector<std::vector<int>> choose_leaders(std::span<const FirstWaveLoad> groups, int leaders,
                                             std::optional<int> gpc);

}  // namespace hgemmsim::sampling
