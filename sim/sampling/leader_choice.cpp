#include "sim/sampling/leader_choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

namespace hgemmsim::sampling {
namespace {

/// Loads are compared in steps of this share of the highest.
constexpr double kLoadStep = 0.02;

/// Cuts falling loads into `parts` runs, so that each load is near the first of its run, and equal
/// loads give runs of equal length. Returns the runs' ends.
std::vector<std::size_t> cut_into_runs(const std::vector<int>& loads, std::size_t parts) {
  const std::size_t size = loads.size();
  // cost[p][end] is the least cost of p runs over the first `end` loads.
  std::vector cost(parts + 1, std::vector(size + 1, std::numeric_limits<double>::infinity()));
  std::vector start(parts + 1, std::vector<std::size_t>(size + 1));
  cost[0][0] = 0;
  for (std::size_t part = 1; part <= parts; ++part) {
    for (std::size_t first = part - 1; first < size; ++first) {
      double mismatch = 0;
      for (std::size_t end = first + 1; end <= size; ++end) {
        mismatch += std::abs(loads[first] - loads[end - 1]);
        const auto length = static_cast<double>(end - first);
        const double total = cost[part - 1][first] + mismatch + length * length / 8;
        if (total >= cost[part][end]) continue;
        cost[part][end] = total;
        start[part][end] = first;
      }
    }
  }
  std::vector<std::size_t> ends(parts, size);
  for (std::size_t part = parts; part > 1; --part) ends[part - 2] = start[part][ends[part - 1]];
  return ends;
}

}  // namespace

std::vector<std::vector<int>> choose_leaders(std::span<const FirstWaveLoad> groups, int leaders,
                                             std::optional<int> gpc) {
  const double highest = std::ranges::max(groups, {}, &FirstWaveLoad::work).work;
  const auto load = [&](int group) {
    const auto steps = std::lround(groups[group].work / std::max(highest, 1.0) / kLoadStep);
    return std::pair{groups[group].clusters, static_cast<int>(steps)};
  };
  // Equal loads are ordered by their place in their GPC, so each set has as few of a GPC as it can.
  std::map<int, double> gpc_sizes;
  std::vector<double> places;
  for (const FirstWaveLoad& group : groups) places.push_back(gpc_sizes[group.gpc]++ + 0.5);
  std::vector<int> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int group) {
    return std::pair{load(group), -places[group] / gpc_sizes[groups[group].gpc]};
  });
  std::vector<int> loads;
  loads.reserve(order.size());
  for (const int group : order) loads.push_back(load(group).second);

  std::vector<std::vector<int>> sets;
  std::size_t first = 0;
  for (const std::size_t end : cut_into_runs(loads, leaders)) {
    std::vector<int>& set =
        sets.emplace_back(order.data() + std::exchange(first, end), order.data() + end);
    const int wanted = gpc.value_or(static_cast<int>(sets.size() % gpc_sizes.size()));
    const auto leader = std::ranges::max_element(set, {}, [&](int group) {
      return std::pair{load(group), groups[group].gpc == wanted};
    });
    std::rotate(set.begin(), leader, leader + 1);
  }
  return sets;
}

}  // namespace hgemmsim::sampling
