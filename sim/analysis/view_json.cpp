#include "sim/analysis/view_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/analysis/access_text.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/html/page.hpp"

namespace hgemmsim::analysis {
namespace {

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
  Json samples = Json::array();
  for (const SampleWithRemedies& sample : profile.samples) {
    Json json =
        sample_json(access_name(report.program.instructions[sample.pc], sample.access.space),
                    sample.access, sample.layouts, report.gpu.shared.banks);
    json["place"] = place_of(report.program, sample.pc);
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

/// JSON has no infinities and no NaN, so those are text.
Json value_json(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
}

Json matrix_json(const ViewedMatrix& matrix) {
  Json json = {{"name", matrix.name},
               {"type", spelling::name_of(matrix.type, spelling::kTypes)},
               {"rows", matrix.rows},
               {"columns", matrix.columns}};
  for (int i = 0; i < std::ssize(matrix.elements); ++i) {
    const MatrixElement& element = matrix.elements[i];
    Json& one = json["elements"].emplace_back();
    if (!element.is_stored) continue;
    one = {{"value", value_json(matrix.value(i / matrix.columns, i % matrix.columns))},
           {"bits", fmt::format("{:#0{}x}", element.bits, 2 + type_bits(matrix.type) / 4)},
           {"lanes", element.lanes},
           {"index", element.index}};
    if (element.address) one["address"] = *element.address;
  }
  return json;
}

Json sums_json(const std::vector<ExplainedSum>& sums, Type type) {
  Json json = Json::array();
  for (const ExplainedSum& sum : sums) {
    Json terms;
    for (const functional::Number& term : sum.terms)
      terms.push_back(value_json(number_value(term)));
    json.push_back({{"depths", sum.depths},
                    {"terms", std::move(terms)},
                    {"unit", sum.unit},
                    {"total", value_json(number_value(sum.total))},
                    {"result", value_json(number_value(functional::unpack(sum.result, type)))}});
  }
  return json;
}

/// Each lane is [lane, buffer, row, byte in the row, shared address].
Json tile_copy_json(const Profile& profile) {
  const Report& report = profile.run.report;
  Json steps = Json::array();
  for (const CopyStep& step : profile.tile_copy) {
    const Cost wavefronts = cost_of(step.to, report.gpu.shared.banks);
    const Cost sectors = cost_of(step.from, report.gpu.shared.banks);
    Json lanes = Json::array();
    for_each_bit(step.to.lanes, [&](int lane) {
      for (const BufferSpec& buffer : profile.buffers) {
        const std::uint64_t offset = step.from.addresses[lane] - buffer.address;
        if (offset >= buffer.bytes()) continue;
        const std::uint64_t pitch = buffer.shape.size() > 1
                                        ? buffer.shape.back() * element_traits(buffer.type).bytes
                                        : kLineBytes;
        lanes.push_back(
            {lane, buffer.name, offset / pitch, offset % pitch, step.to.addresses[lane]});
      }
    });
    if (lanes.empty()) continue;
    steps.push_back({{"pc", step.pc},
                     {"warp", step.warp},
                     {"bytes", {step.from.bytes, step.to.bytes}},
                     {"wavefronts", {wavefronts.actual, wavefronts.ideal}},
                     {"sectors", {sectors.actual, sectors.ideal}},
                     {"lanes", std::move(lanes)}});
  }
  return steps;
}

}  // namespace

Json sample_json(const std::string& name, const WarpAccess& access,
                 const std::vector<Layout>& layouts, int banks) {
  const bool conflicts = access.space == Space::shared && cost_of(access, banks).excess() > 0;
  Json json = {{"name", name}, {"shared", access.space == Space::shared}, {"bytes", access.bytes}};
  json["layouts"].push_back(
      access_json(access, banks, "As written",
                  conflicts ? fmt::format("At worst, {}.", collision_text(access, banks)) : ""));
  for (const Layout& layout : layouts)
    json["layouts"].push_back(access_json(layout.applied_to(access), banks,
                                          layout.padding != 0 ? "Padded" : "Swizzled",
                                          layout.advice()));
  return json;
}

/// A step is [PC, active lanes, enabled lanes, index into `stacks`, changes].
Json paths_json(const PathLog& log) {
  // JavaScript's numbers cannot hold 64 bits.
  const auto mask_json = [](WarpMask lanes) {
    return lanes > kAllLanes ? Json(std::to_string(lanes)) : Json(lanes);
  };
  Json json = {{"title", model_title(log.model)}, {"is_stack", log.model == DivergenceModel::stack},
               {"block", log.place.block},        {"warp", log.place.warp},
               {"outcome", outcome_text(log)},    {"fault", log.fault},
               {"code", Json::object()},          {"stacks", Json::array()},
               {"steps", Json::array()}};
  for (std::size_t step = 0; step < log.steps.size(); ++step) {
    const PathStep::Event& event = log.steps[step].event;
    Json stack = Json::array();
    for (const auto& [reconverges, next, lanes, state] : stack_rows(log.steps[step]))
      stack.push_back({reconverges, next, mask_json(lanes), state});
    stack.back()[1] = nullptr;  // The top entry's next PC is the step's own.
    if (json["stacks"].empty() || json["stacks"].back() != stack)
      json["stacks"].push_back(std::move(stack));
    json["steps"].push_back({event.pc, mask_json(event.active), mask_json(event.enabled),
                             json["stacks"].size() - 1, stack_changes(log, step)});
    json["code"][std::to_string(event.pc)] = {code_of(log.program.instructions[event.pc]),
                                              printable(place_of(log.program, event.pc))};
  }
  return json;
}

Json matrices_json(const MatrixLog& log, std::size_t operation) {
  const MatrixOperation& chosen = log.operations[operation];
  Json json = {{"chosen", operation}, {"note", chosen.note}, {"steps", Json::array()}};
  for (const MatrixOperation& one : log.operations)
    json["operations"].push_back({{"place", one.place}, {"code", one.code}});
  for (const ViewedMatrix& matrix : chosen.matrices)
    json["matrices"].push_back(matrix_json(matrix));
  for (const auto& [label, rows, columns, sum] : chosen.steps)
    json["steps"].push_back({{"label", label}, {"rows", rows}, {"columns", columns}, {"sum", sum}});
  json["is_product"] = chosen.is_product;
  if (chosen.steps.empty()) return json;
  const ViewedMatrix& result = chosen.matrices[MatrixOperation::kD];
  for (int i = 0; i < std::ssize(result.elements); ++i) {
    json["sums"].push_back(
        sums_json(explain_element(chosen, i / result.columns, i % result.columns, log.arithmetic),
                  result.type));
  }
  return json;
}

Json views_json(const Profile& profile) {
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
  json["tile_copy"] = tile_copy_json(profile);
  return json;
}

std::string profile_page(const Profile& profile) {
  const Report& report = profile.run.report;
  return html_page(
      {fmt::format("{} on {}", report.name, report.gpu.name),
       json_text(views_json(profile)),
       {"profile.css", "profile-parts.js", "profile-summary.js", "profile-bounds.js",
        "profile-source.js", "profile-timeline.js", "profile-schedulers.js", "profile-accesses.js",
        "profile-copy.js", "profile-paths.js", "profile-page.js"}});
}

}  // namespace hgemmsim::analysis
