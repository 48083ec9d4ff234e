#include "sim/sampling/block_model.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace hgemmsim::sampling {
namespace {

struct Group {
  std::vector<double> work_left;  ///< Of its resident clusters, oldest first.
  double now = 0;
  const Rates::Table* rates = nullptr;

  /// When the next cluster ends, and which one it is.
  std::pair<double, std::size_t> next_end() const {
    std::pair first{std::numeric_limits<double>::infinity(), std::size_t{0}};
    for (std::size_t i = 0; i < work_left.size(); ++i)
      first = std::min(first, {now + work_left[i] / (*rates)[work_left.size()][i], i});
    return first;
  }

  void end_next() {
    const auto [time, ended] = next_end();
    for (std::size_t i = 0; i < work_left.size(); ++i)
      work_left[i] = std::max(0.0, work_left[i] - (time - now) * (*rates)[work_left.size()][i]);
    work_left.erase(work_left.begin() + static_cast<std::ptrdiff_t>(ended));
    now = time;
  }
};

}  // namespace

double schedule_clusters(std::span<const Work> clusters, std::size_t groups, const Rates& rates) {
  std::vector<Group> state(groups, {.rates = &rates.first_wave});
  const std::size_t wave = groups * (rates.later.size() - 1);
  std::size_t next = 0;
  for (; next < std::min(wave, clusters.size()); ++next)
    state[next % groups].work_left.push_back(rates.loop_equivalent(clusters[next]));

  using End = std::pair<double, std::size_t>;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  for (std::size_t group = 0; group < std::min(groups, clusters.size()); ++group)
    ends.emplace(state[group].next_end().first, group);
  double cycles = 0;
  while (!ends.empty()) {
    const std::size_t index = ends.top().second;
    ends.pop();
    Group& group = state[index];
    group.end_next();
    group.rates = &rates.later;
    if (next < clusters.size()) group.work_left.push_back(rates.loop_equivalent(clusters[next++]));
    if (!group.work_left.empty()) ends.emplace(group.next_end().first, index);
    cycles = group.now;
  }
  return cycles;
}

}  // namespace hgemmsim::sampling
