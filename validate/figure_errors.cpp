#include "validate/figure_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/table.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

/// A stall reason counts as the profiler's top one if it has this share of the top one's cycles.
constexpr double kTopStallShare = 0.9;

struct FigureError {
  int cases = 0;
  double absolute_sum = 0, worst = 0;  ///< Errors in percent.
  std::string worst_case;
};

std::map<std::string, FigureError> figure_errors(const Comparison& comparison) {
  std::map<std::string, FigureError> errors;
  for (const CaseComparison& next : comparison.cases) {
    const auto add = [&](const std::string& name, double measured, double simulated) {
      if (measured == 0) return;
      const double error = 100 * (simulated / measured - 1);
      FigureError& figure = errors[name];
      ++figure.cases;
      figure.absolute_sum += std::abs(error);
      if (std::abs(error) <= std::abs(figure.worst)) return;
      figure.worst = error;
      figure.worst_case = next.label;
    };
    const Statistics& statistics = next.statistics;
    if (comparison.state == CacheState::warm)
      add("back_to_back_us", next.measurement.back_to_back_us.median, statistics.back_to_back_us);
    if (!comparison.by_cycles) continue;
    const Profile& profile = next.measurement.profiles.at(comparison.state);
    add("time_us", profile.time_us, statistics.time_us);
    for (const auto& [name, simulated] : simulated_counters(statistics))
      if (profile.counters.contains(name)) add(name, profile.counters.at(name), simulated);
  }
  return errors;
}

bool has_same_top_stall(const std::map<std::string, double>& measured,
                        const std::map<std::string, double>& simulated) {
  constexpr auto kCycles = &std::pair<const std::string, double>::second;
  const auto found = measured.find(std::ranges::max_element(simulated, {}, kCycles)->first);
  return found != measured.end() &&
         found->second >= kTopStallShare * std::ranges::max_element(measured, {}, kCycles)->second;
}

std::string top_stall_line(const Comparison& comparison) {
  int compared = 0;
  int same = 0;
  for (const CaseComparison& next : comparison.cases) {
    if (!comparison.by_cycles) continue;
    const auto& measured = next.measurement.profiles.at(comparison.state).warp_stalls;
    if (measured.empty()) continue;
    ++compared;
    if (has_same_top_stall(measured, simulated_stalls(next.statistics))) ++same;
  }
  if (compared == 0) return "Top stall reason: not compared";
  return fmt::format("Top stall reason: {} of {} cases have the profiler's", same, compared);
}

}  // namespace

std::map<std::string, double> simulated_counters(const Statistics& statistics) {
  return {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) {#name, statistics.counters.name},
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
  };
}

std::map<std::string, double> simulated_stalls(const Statistics& statistics) {
  std::map<std::string, double> stalls;
  for (int i = 0; i < kStallCount; ++i)
    stalls.emplace(kStallNames[i],
                   share(statistics.warp_cycles[i], statistics.counters.warp_instructions));
  return stalls;
}

std::string figure_errors_text(const Comparison& comparison, bool markdown) {
  TableRows rows = {{"Figure", "Cases", "Mean error", "Worst", "Worst case"}};
  for (const auto& [name, figure] : figure_errors(comparison)) {
    rows.push_back({name, std::to_string(figure.cases),
                    fmt::format("{:.1f}%", figure.absolute_sum / figure.cases),
                    fmt::format("{:+.1f}%", figure.worst), figure.worst_case});
  }
  return fmt::format("{}\n{}{}\n", (markdown ? markdown_table : plain_table)(rows, "lrrrl"),
                     markdown ? "- " : "", top_stall_line(comparison));
}

}  // namespace hgemmsim
