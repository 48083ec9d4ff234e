#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/analysis/access_text.hpp"
#include "sim/analysis/profile.hpp"
#include "sim/analysis/roofline.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/html/page.hpp"
#include "sim/report/json_text.hpp"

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
    Json json = {{"kind", finding.kind},     {"title", finding.title},
                 {"detail", finding.detail}, {"advice", finding.advice},
                 {"share", finding.share},   {"share_of", finding.share_of}};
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

Json profile_document(const Profile& profile, std::size_t max_instructions) {
  const Report& report = profile.run.report;
  Json json = {{"format", "hgemmsim profile"},
               {"format_version", kProfileVersion},
               {"findings", findings_json(profile)}};
  const Json report_json = Json::parse(json_report(report));
  if (report.hazards) json["hazards"] = report_json["hazards"];
  json["roofline"] = roofline_json(report);
  json["lines"] = lines_json(profile, max_instructions);
  json["report"] = report_json;
  return json;
}

// What follows is only for the page's own scripts, and may change with them.

Json access_json(const WarpAccess& access, int banks, const std::string& label,
                 const std::string& note) {
  const Cost cost = cost_of(access, banks);
  std::uint64_t base = UINT64_MAX;
  for_each_bit(access.lanes, [&](int lane) {
    base = std::min(base, access.addresses[lane] / kLineBytes * kLineBytes);
  });
  Json json = {{"label", label},
               {"note", note},
               {"actual", cost.actual},
               {"ideal", cost.ideal},
               {"useful", useful_bytes(access)}};
  for (int lane = 0; lane < kWarpSize; ++lane)
    json["offsets"].push_back((access.lanes >> lane & 1) != 0 ? Json(access.addresses[lane] - base)
                                                              : Json());
  if (access.space != Space::shared) return json;
  for (const BankVisit& visit : schedule_banks(access, banks))
    json["visits"].push_back({visit.lane, visit.bank, visit.wavefront, visit.extra});
  return json;
}

Json samples_json(const Profile& profile) {
  const Report& report = profile.run.report;
  const int banks = report.gpu.shared.banks;
  Json samples = Json::array();
  for (const SampleWithRemedies& sample : profile.samples) {
    const Instruction& instruction = report.program.instructions[sample.pc];
    const WarpAccess& access = sample.access;
    const bool conflicts = access.space == Space::shared && sample.cost.excess() > 0;
    Json json = {{"pc", sample.pc},
                 {"place", place_of(report.program, sample.pc)},
                 {"code", code_of(instruction)},
                 {"name", access_name(instruction, access.space)},
                 {"shared", access.space == Space::shared},
                 {"bytes", access.bytes},
                 {"warp", sample.place.warp}};
    json["layouts"].push_back(
        access_json(access, banks, "As written",
                    conflicts ? fmt::format("At worst, {}.", collision_text(access, banks)) : ""));
    for (const Layout& layout : sample.layouts)
      json["layouts"].push_back(access_json(layout.applied_to(access), banks,
                                            layout.padding != 0 ? "Padded" : "Swizzled",
                                            layout.advice()));
    samples.push_back(std::move(json));
  }
  return samples;
}

/// Spans are flat lists of numbers, which keeps the page small.
Json timeline_json(const Timeline& timeline) {
  Json json = {{"sm", timeline.sm},     {"until", timeline.until},
               {"end", timeline.end},   {"bin_cycles", timeline.bin_cycles},
               {"bins", timeline.bins}, {"units", Json::array()}};
  for (const WarpTrack& warp : timeline.warps) {
    std::vector<Cycle> spans;
    for (const Span& span : warp.spans)
      spans.insert(spans.end(), {span.until - span.from, static_cast<Cycle>(span.reason), span.pc});
    json["warps"].push_back({{"sub_core", warp.slot.sub_core},
                             {"slot", warp.slot.slot},
                             {"block", warp.block},
                             {"warp", warp.index},
                             {"from", warp.spans.front().from},
                             {"spans", spans}});
  }
  for (const UnitTrack& unit : timeline.units) {
    std::vector<Cycle> spans;
    Cycle previous = 0;
    for (const Span& span : unit.spans)
      spans.insert(spans.end(), {span.from - std::exchange(previous, span.from),
                                 span.until - span.from, span.pc});
    json["units"].push_back({{"name", unit.name}, {"overlaps", unit.overlaps}, {"spans", spans}});
  }
  return json;
}

Json paths_json(const PathLog& log) {
  Json json = {{"title", model_title(log.model)}, {"block", log.place.block},
               {"warp", log.place.warp},          {"outcome", outcome_text(log)},
               {"stacks", Json::array()},         {"steps", Json::array()}};
  for (std::size_t step = 0; step < log.steps.size(); ++step) {
    const auto& [event, groups] = log.steps[step];
    Json stack = Json::array();
    for (const LaneGroup& group : std::span(groups).first(groups.size() - 1))
      stack.push_back({group_text(group), group.lanes});
    if (json["stacks"].empty() || json["stacks"].back() != stack)
      json["stacks"].push_back(std::move(stack));
    json["steps"].push_back({event.pc, event.active, event.enabled, json["stacks"].size() - 1,
                             stack_changes(log, step)});
  }
  return json;
}

Json stall_key_json() {
  Json json;
  for (const StallGroupWords& group : kStallGroups) json["groups"].push_back(group.name);
  for (int reason = 0; reason < kStallCount; ++reason) {
    const StallWords words = stall_words(static_cast<Stall>(reason));
    json["reasons"].push_back(
        {{"name", kStallNames[reason]}, {"group", words.group}, {"waits_for", words.waits_for}});
  }
  return json;
}

}  // namespace

std::string profile_json(const Profile& profile) {
  return json_text(profile_document(profile, SIZE_MAX), 2) + "\n";
}

std::string profile_page(const Profile& profile) {
  constexpr std::size_t kPageInstructions = 5000;
  const Report& report = profile.run.report;
  Json json = profile_document(profile, kPageInstructions);
  json["report"].erase("host");
  json["gpu"] = {{"description", report.gpu.description},
                 {"trust", report.gpu.trust.text()},
                 {"sms", report.gpu.sm.count},
                 {"banks", report.gpu.shared.banks},
                 {"l2_bytes", report.gpu.l2.bytes}};
  json["stall_key"] = stall_key_json();
  json["samples"] = samples_json(profile);
  if (profile.timeline) json["timeline"] = timeline_json(*profile.timeline);
  json["paths"] = Json::array();
  for (const PathLog& log : profile.paths) json["paths"].push_back(paths_json(log));
  return html_page({fmt::format("{} on {}", report.name, report.gpu.name),
                    json_text(json),
                    {"profile.css", "profile-summary.js", "profile-bounds.js", "profile-source.js",
                     "profile-timeline.js", "profile-accesses.js", "profile-paths.js"}});
}

}  // namespace hgemmsim::analysis
