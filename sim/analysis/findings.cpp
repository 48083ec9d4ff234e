#include "sim/analysis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/base/text.hpp"
#include "sim/isa/source_place.hpp"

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

}  // namespace

std::vector<Finding> find_causes(const Profile& profile) {
  constexpr double kMinWaste = 0.05;
  constexpr double kMuchWaste = 0.2;
  constexpr double kMinLimit = 0.1;
  constexpr std::size_t kMaxOfEach = 3;
  const auto largest = [&](std::vector<Finding> findings, double least) {
    std::erase_if(findings, [&](const Finding& finding) { return finding.share < least; });
    std::ranges::stable_sort(findings, std::greater{}, &Finding::share);
    findings.resize(std::min(findings.size(), kMaxOfEach));
    return findings;
  };
  std::vector<Finding> findings =
      largest(merge_duplicates(find_waste(profile), profile.run.report.program), kMinWaste);
  const bool is_wasteful = !findings.empty() && findings.front().share >= kMuchWaste;
  for (Finding& limit : largest(find_limits(profile), kMinLimit)) {
    if (is_wasteful && (limit.kind == "bound" || limit.kind == "stall"))
      limit.advice = {"Remove the waste above first, and then look again."};
    findings.push_back(std::move(limit));
  }
  return findings;
}

}  // namespace hgemmsim::analysis
