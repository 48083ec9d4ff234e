#include "sim/analysis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/base/text.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/summary.hpp"

namespace hgemmsim::analysis {
namespace {

/// Makes one finding of those that have the same title and advice. It keeps the place and the
/// detail of the largest, names the other places, and has the sum of their shares.
std::vector<Finding> merge_duplicates(std::vector<Finding> findings, const Program& program) {
  constexpr std::size_t kMaxNamed = 3;
  std::ranges::stable_sort(findings, std::greater{}, &Finding::share);
  std::vector<Finding> merged;
  std::vector<std::vector<std::string>> other_places;
  for (Finding& finding : findings) {
    const auto same = std::ranges::find_if(merged, [&](const Finding& larger) {
      return larger.title == finding.title && larger.advice == finding.advice;
    });
    if (same == merged.end()) {
      merged.push_back(std::move(finding));
      other_places.emplace_back();
      continue;
    }
    same->share = std::min(1.0, same->share + finding.share);
    if (finding.pc) other_places[same - merged.begin()].push_back(place_of(program, *finding.pc));
  }
  for (std::size_t i = 0; i < merged.size(); ++i) {
    const std::vector<std::string>& places = other_places[i];
    if (places.empty()) continue;
    const std::span named = std::span(places).first(std::min(places.size(), kMaxNamed));
    merged[i].detail += fmt::format(
        " The share includes the same waste at {}{}.", fmt::join(named, ", "),
        places.size() > kMaxNamed ? " and " + counted(places.size() - kMaxNamed, "other place")
                                  : "");
  }
  return merged;
}

Relieved relieved_by(const Finding& waste) {
  if (waste.kind == "bank_conflict") return Relieved::shared_memory;
  if (waste.kind == "uncoalesced" || waste.kind == "local_memory") return Relieved::global_memory;
  return Relieved::instructions;
}

bool is_relieved(const UnitLoad& unit, Relieved relieved) {
  using enum UnitLoad::Kind;
  switch (relieved) {
    case Relieved::shared_memory:
      return unit.kind == sm_accesses;
    case Relieved::global_memory:
      return unit.kind == sm_accesses || unit.kind == sm_transfers || unit.kind == memory_system;
    case Relieved::instructions:
      return unit.kind != tensor && unit.kind != memory_system;
    case Relieved::sm:
      return unit.is_in_sm();
    default:
      return false;
  }
}

}  // namespace

double estimated_gain(const Report& report, double active_share, Relieved relieved) {
  double floor = 0;
  for (const UnitLoad& unit : busiest_units(report)) {
    if (!is_relieved(unit, relieved)) floor = std::max(floor, unit.busy);
  }
  return std::clamp(active_share, 0.0, std::max(1 - floor, 0.0)) *
         share(report.statistics.active_cycles, report.statistics.cycles);
}

std::vector<Finding> find_causes(const Profile& profile) {
  constexpr double kMinWaste = 0.05;
  constexpr double kMinLimit = 0.1;
  constexpr double kMinGain = 0.02;
  constexpr std::size_t kMaxOfEach = 3;
  const auto largest = [&](std::vector<Finding> findings, double least) {
    std::erase_if(findings, [&](const Finding& finding) { return finding.share < least; });
    std::ranges::stable_sort(findings, std::greater{}, &Finding::gain);
    findings.resize(std::min(findings.size(), kMaxOfEach));
    return findings;
  };
  const Report& report = profile.run.report;
  std::vector<Finding> findings = merge_duplicates(find_waste(profile), report.program);
  for (Finding& waste : findings)
    waste.gain = estimated_gain(report, waste.share, relieved_by(waste));
  findings = largest(std::move(findings), kMinWaste);
  double wasted = 0;
  for (const Finding& waste : findings) wasted += waste.gain;
  // Waste makes units busy, warps stall and blocks long. A limit that would save the same cycles
  // keeps only the gain that is left once the waste is gone.
  std::vector<Finding> limits = find_limits(profile);
  for (Finding& limit : limits) {
    if (limit.kind != "overhead") limit.gain = std::max(limit.gain - wasted, 0.0);
  }
  std::erase_if(
      limits, [](const Finding& limit) { return limit.gain < kMinGain && !limit.advice.empty(); });
  std::ranges::move(largest(std::move(limits), kMinLimit), std::back_inserter(findings));
  std::ranges::stable_sort(findings, std::greater{}, &Finding::gain);
  return findings;
}

}  // namespace hgemmsim::analysis
