#include <algorithm>
#include <numeric>

#include "sim/analysis/bottleneck.hpp"
#include "sim/analysis/roofline.hpp"
#include "sim/analysis/view_json.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim::analysis {
namespace {

constexpr int kProfileVersion = 1;

void add_tally(const Tally& tally, Json& json) {
  json["executions"] = tally.executions;
  json["enabled_lanes"] = tally.enabled_lanes;
  if (tally.divergent_branches > 0) json["divergent_branches"] = tally.divergent_branches;
  if (tally.wavefronts.actual > 0)
    json["wavefronts"] = {{"actual", tally.all_wavefronts().actual},
                          {"ideal", tally.wavefronts.ideal}};
  if (tally.sectors.actual > 0)
    json["sectors"] = {{"actual", tally.sectors.actual}, {"ideal", tally.sectors.ideal}};
  Json& stalls = json["stalls"] = Json::object();
  for (const Stall reason : tally.top_stalls())
    stalls[std::string(kStallNames[static_cast<int>(reason)])] =
        tally.stalls[static_cast<int>(reason)];
}

/// The source lines as JSON, with at most `most` instructions: those with the most cycles.
Json lines_json(const Profile& profile, std::size_t most) {
  std::vector<std::uint32_t> by_cycles(profile.tallies.size());
  std::iota(by_cycles.begin(), by_cycles.end(), 0);
  std::ranges::stable_sort(by_cycles, std::greater{},
                           [&](std::uint32_t pc) { return profile.tallies[pc].warp_cycles(); });
  by_cycles.resize(std::min(most, by_cycles.size()));
  std::ranges::sort(by_cycles);

  Json lines = Json::array();
  for (const ProfiledLine& line : profile.lines) {
    Json json = {{"file", line.file}, {"line", line.number}, {"text", line.text}};
    if (!line.instructions.empty()) add_tally(line.tally, json);
    json["instructions"] = Json::array();
    for (const std::uint32_t pc : line.instructions) {
      if (!std::ranges::binary_search(by_cycles, pc)) continue;
      Json one = {{"pc", pc}, {"code", code_of(profile.run.report.program.instructions[pc])}};
      if (line.number == 0) one["place"] = place_of(profile.run.report.program, pc);
      add_tally(profile.tallies[pc], one);
      json["instructions"].push_back(std::move(one));
    }
    lines.push_back(std::move(json));
  }
  return lines;
}

Json findings_json(const Profile& profile) {
  Json findings = Json::array();
  for (const Finding& finding : profile.findings) {
    Json json = {{"kind", finding.kind},          {"title", finding.title},
                 {"detail", finding.detail},      {"advice", finding.advice},
                 {"share", finding.share},        {"share_of", finding.share_of},
                 {"estimated_gain", finding.gain}};
    if (finding.pc)
      json.update(
          {{"pc", *finding.pc}, {"place", place_of(profile.run.report.program, *finding.pc)}});
    findings.push_back(std::move(json));
  }
  return findings;
}

Json roofline_json(const Report& report) {
  const Roofline roofline = roofline_of(report);
  Json json = {{"operations", roofline.operations}, {"tflops", roofline.tflops}};
  if (roofline.operations > 0)
    json["bound"] = {{"name", roofline.bound().first}, {"tflops", roofline.bound().second}};
  for (const auto& [name, bytes, peak] : roofline.levels)
    json["levels"].push_back({{"name", name}, {"bytes", bytes}, {"peak_gb_per_s", peak}});
  for (const auto& [name, operations, peak] : roofline.ceilings)
    json["ceilings"].push_back({{"name", name}, {"operations", operations}, {"peak_tflops", peak}});
  return json;
}

}  // namespace

Json profile_document(const Profile& profile, std::size_t max_instructions) {
  const Report& report = profile.run.report;
  Json json = {{"format", "hgemmsim profile"},
               {"format_version", kProfileVersion},
               {"findings", findings_json(profile)}};
  const Json report_json = Json::parse(json_report(report));
  if (report.hazards) json["hazards"] = report_json["hazards"];
  const Bottleneck bottleneck = find_bottleneck(report);
  json["bottleneck"] = {{"resource", bottleneck.name()}, {"reason", bottleneck.reason}};
  json["roofline"] = roofline_json(report);
  json["lines"] = lines_json(profile, max_instructions);
  json["report"] = report_json;
  return json;
}

std::string profile_json(const Profile& profile) {
  return json_text(profile_document(profile, SIZE_MAX), 2) + "\n";
}

}  // namespace hgemmsim::analysis
