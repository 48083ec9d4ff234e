#include "sim/sampling/loop_cuts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace hgemmsim::sampling {
namespace {

constexpr std::uint64_t kMinKeptIterations = 12;

std::uint64_t waits_in(const PeriodicLoop& loop) { return loop.jump.periods * loop.waits; }

std::uint64_t periods_to_skip(const PeriodicLoop& loop, double kept) {
  const auto periods = static_cast<double>(loop.jump.periods);
  const std::uint64_t keep = std::max<std::uint64_t>(
      std::llround(kept * periods), divide_up<std::uint64_t>(kMinKeptIterations, loop.jump.period));
  return loop.jump.periods - std::min(keep, loop.jump.periods);
}

/// For each length of a stretch, in waits, the waits that it skips. A producer's and a consumer's
/// stretches of one pipeline differ by a few periods, so similar lengths skip alike.
std::map<std::uint64_t, std::uint64_t> waits_to_skip(const ClusterSurvey& survey, double kept) {
  struct Stretch {
    const PeriodicLoop* loop;
    std::size_t warp;
  };
  std::vector<Stretch> stretches;
  std::set<std::size_t> waiting_warps;
  std::uint64_t unit = 1;  // A whole number of periods in every loop.
  for (std::size_t warp = 0; warp < survey.loops.size(); ++warp) {
    for (const PeriodicLoop& loop : survey.loops[warp]) {
      if (loop.waits > 0) waiting_warps.insert(warp);
      if (waits_in(loop) == 0) continue;
      stretches.push_back({&loop, warp});
      unit = std::lcm<std::uint64_t>(unit, loop.waits);
    }
  }
  const auto length = [](const Stretch& stretch) { return waits_in(*stretch.loop); };
  std::ranges::sort(stretches, {}, length);

  std::map<std::uint64_t, std::uint64_t> skipped;
  for (auto first = stretches.begin(); first != stretches.end();) {
    std::uint64_t waits = length(*first);
    std::set<std::size_t> warps;
    auto end = first;
    for (; end != stretches.end() && length(*end) <= length(*first) + 3 * unit; ++end) {
      waits = std::min(waits, periods_to_skip(*end->loop, kept) * end->loop->waits);
      warps.insert(end->warp);
    }
    for (; first != end; ++first)
      skipped[length(*first)] = warps == waiting_warps ? waits / unit * unit : 0;
  }
  return skipped;
}

}  // namespace

CutCluster cut_loops(const ClusterSurvey& survey, double kept) {
  const std::map<std::uint64_t, std::uint64_t> skipped_waits = waits_to_skip(survey, kept);
  CutCluster cut{.executions = survey.executions};
  for (const std::vector<PeriodicLoop>& loops : survey.loops) {
    std::vector<functional::LoopJump>& jumps = cut.jumps.emplace_back();
    for (const PeriodicLoop& loop : loops) {
      const std::uint64_t periods = waits_in(loop) == 0
                                        ? periods_to_skip(loop, kept)
                                        : skipped_waits.at(waits_in(loop)) / loop.waits;
      if (periods == 0) continue;
      // The jump comes as late as it can, which leaves one long stretch to measure.
      functional::LoopJump& jump = jumps.emplace_back(loop.jump);
      jump.visit += (jump.periods - periods) * jump.period;
      jump.periods = periods;
      for (const std::uint32_t pc : loop.pcs) cut.executions[pc] -= static_cast<double>(periods);
    }
  }
  return cut;
}

}  // namespace hgemmsim::sampling
