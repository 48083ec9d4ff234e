#include <array>
#include <variant>

#include "sim/config/scaling.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/energy.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/json_text.hpp"
#include "sim/report/key_notes.hpp"
#include "sim/report/power_limit.hpp"
#include "sim/report/report.hpp"
#include "sim/report/summary.hpp"
#include "sim/report/trust_report.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/blas_kernels.hpp"

namespace hgemmsim {
namespace {

/// The format's version, incremented when a key is removed or changes its meaning.
constexpr int kJsonVersion = 1;

Json extents_json(const Dim3& extents) { return {extents.x, extents.y, extents.z}; }

Json figures_json(const std::vector<NamedFigure>& figures) {
  Json json = Json::object();
  for (const NamedFigure& figure : figures) json[std::string(figure.name)] = figure.value;
  return json;
}

Json params_json(const std::vector<WorkloadParam>& params) {
  Json json = Json::object();
  for (const WorkloadParam& param : params)
    std::visit([&](auto value) { json[param.name] = value; }, param.value);
  return json;
}

Json estimate_json(const Report& report) {
  if (!report.sample) return {{"estimated", false}, {"reason", report.in_full_because}};
  const SampleSummary& sample = *report.sample;
  const Json only_sample = {{"params", params_json(report.params)},
                            {"blocks", sample.blocks},
                            {"warp_instructions", sample.warp_instructions},
                            {"cycles", sample.cycles}};
  const auto cycles = static_cast<double>(report.statistics.cycles);
  return {{"estimated", true},
          {"error_percent", 100 * sample.error},
          {"cycles_low", std::llround(cycles * (1 - sample.error))},
          {"cycles_high", std::llround(cycles * (1 + sample.error))},
          {"simulated_share", simulated_share(report)},
          {"leader_sms", sample.leader_sms},
          {"memory_partitions", sample.sampled_memory_partitions},
          {"loop_share", sample.loop_share},
          {"stopped_early", sample.was_stopped},
          {"samples", Json::array({only_sample})}};
}

Json subject_json(const Report& report) {
  constexpr std::array kModes = {"values", "timing_only", "replay"};
  Json json = {{"format", "hgemmsim report"},
               {"format_version", kJsonVersion},
               {"simulator_version", version()},
               {"workload", report.name},
               {"params", params_json(report.params)},
               {"kernel", report.program.name},
               {"gpu", report.gpu.name},
               {"trust", trust_json(report.gpu.trust)},
               {"settings", report.settings},
               {"isa", spelling::name_of(report.program.isa, spelling::kIsas)},
               {"mode", report.sample ? "estimate" : kModes[static_cast<int>(report.mode)]},
               {"caches", report.warm ? "warm" : "cold"}};
  if (!report.program.target.empty()) json["target"] = report.program.target;
  if (!report.program.code_hash.empty()) json["code_hash"] = report.program.code_hash;
  if (is_blas_kernel(report.program.name)) json["note"] = kBlasNote;
  if (report.sample || !report.in_full_because.empty()) json["fast"] = estimate_json(report);
  return json;
}

Json hazards_json(const Report& report) {
  const auto side = [&](const Hazard::Side& one) {
    return Json{{"pc", one.pc},
                {"place", place_of(report.program, one.pc)},
                {"block", one.block},
                {"thread", one.thread}};
  };
  Json hazards = Json::array();
  for (const Hazard& hazard : *report.hazards) {
    const HazardWords words = hazard_words(hazard, report.program, report.launch);
    Json json = {{"kind", hazard_name(hazard.kind)}, {"title", words.title},
                 {"detail", words.detail},           {"advice", words.advice},
                 {"address", hazard.address},        {"count", hazard.count},
                 {"access", side(hazard.access)}};
    if (hazard.other) json["other"] = side(*hazard.other);
    if (hazard.use) {
      json["use"] = side(hazard.use->side);
      json["use"]["effect"] = effect_name(hazard.use->effect);
    }
    hazards.push_back(std::move(json));
  }
  return hazards;
}

Json check_json(const CheckResult& check) {
  Json json = {{"passed", check.passed},
               {"verdict", check.verdict()},
               {"relative_error", check.relative_error},
               {"tolerance_used", check.tolerance_used},
               {"accumulator", element_traits(check.accumulator).name},
               {"method", "full"},
               {"compared_elements", check.compared_elements},
               {"wrong_elements", check.wrong_elements}};
  if (check.inconclusive()) json["reason"] = check.inconclusive_because;
  if (const auto& worst = check.worst) {
    json["worst"] = {{"batch", worst->batch},
                     {"row", worst->row},
                     {"column", worst->column},
                     {"value", worst->value},
                     {"expected", worst->expected}};
  }
  return json;
}

Json launch_json(const Report& report) {
  return {{"grid", extents_json(report.launch.grid)},
          {"block", extents_json(report.launch.block)},
          {"waves", waves(report)},
          {"registers", report.program.registers},
          {"registers_estimated", report.program.registers_estimated},
          {"static_shared_bytes", report.program.static_shared_bytes},
          {"dynamic_shared_bytes", report.launch.dynamic_shared_bytes},
          {"local_bytes", report.program.local_bytes}};
}

Json occupancy_json(const Report& report) {
  const Occupancy& occupancy = report.occupancy;
  return {{"blocks_per_sm", occupancy.blocks_per_sm},
          {"warps_per_sm", occupancy.warps_per_sm},
          {"max_warps_per_sm", report.gpu.sm.max_warps},
          {"achieved_warps_per_sm", report.statistics.achieved_warps_per_sm},
          {"limiter", occupancy.limiter},
          {"shared_bytes_per_block", occupancy.shared_bytes_per_block},
          {"shared_carve_out_bytes", occupancy.shared_carve_out}};
}

Json memory_json(const Report& report) {
  const Counters& counters = report.statistics.counters;
  Json json = {{"dram_gb_per_s", dram_gb_per_s(report.statistics)},
               {"peak_dram_gb_per_s", peak_dram_gb_per_s(report.gpu)}};
  const auto add_rate = [&](const char* key, std::uint64_t hits, std::uint64_t misses) {
    if (hits + misses > 0) json[key] = share(hits, hits + misses);
  };
  add_rate("l1_hit_rate", counters.l1_hit_sectors, counters.l1_miss_sectors);
  add_rate("l2_hit_rate", counters.l2_hit_sectors, counters.l2_miss_sectors);
  if (const auto pc = worst_bank_conflict(report.statistics)) {
    const InstructionStatistics& worst = report.statistics.instructions[*pc];
    std::vector<int> lanes;
    for_each_bit(worst.worst_conflict.lanes, [&](int lane) { lanes.push_back(lane); });
    json["worst_bank_conflict"] = {{"instruction", *pc},
                                   {"place", place_of(report.program, *pc)},
                                   {"colliding_lanes", lanes},
                                   {"wavefronts", worst.shared_wavefronts},
                                   {"wavefronts_ideal", worst.shared_wavefronts_ideal}};
  }
  return json;
}

Json energy_json(const Energy& energy) {
  return {{"total_uj", energy.total_uj},
          {"average_watts", energy.average_watts},
          {"idle_watts", energy.idle_watts},
          {"leakage_watts", energy.leakage_watts},
          {"parts_uj", figures_json(energy.parts_uj)}};
}

void add_area(Json& json, const Area& area) {
  if (area.total_mm2 == 0) return;
  json["area"]["total_mm2"] = area.total_mm2;
  for (const Area::Part& part : area.parts)
    json["area"]["parts_mm2"][std::string(part.name)] = part.mm2;
}

void add_key_notes(Json& json, const Report& report) {
  for (const KeyNote& note : key_notes(report)) {
    Json& item = json["key_notes"].emplace_back(Json{{"key", note.key}, {"text", note.text}});
    if (!note.capped_by.empty()) item["capped_by"] = note.capped_by;
  }
}

void add_counters(Json& json, const Counters& counters) {
  struct Counter {
    const char* name;
    std::uint64_t Counters::*field;
    std::string_view unit, nsight_metric, meaning;
  };
  constexpr std::array kCounters = {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) \
  Counter{#name, &Counters::name, unit, nsight_metric, meaning},
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
  };
  for (const Counter& counter : kCounters) {
    json["counters"][counter.name] = counters.*counter.field;
    Json& about = json["counter_definitions"][counter.name];
    about = {{"unit", counter.unit}, {"meaning", counter.meaning}};
    if (!counter.nsight_metric.empty()) about["nsight_metric"] = counter.nsight_metric;
  }
}

Json host_json(const Report& report) {
  const HostFigures& host = report.host;
  Json json = {{"wall_seconds", host.wall_seconds},
               {"simulation_seconds", host.simulation_seconds},
               {"warp_instructions_per_second",
                share(simulated_instructions(report), host.simulation_seconds)},
               {"threads", host.threads},
               {"peak_memory_bytes", host.peak_memory_bytes}};
  if (const ScalingProfile& scaling = host.scaling; !scaling.empty()) {
    json["scaling"] = {{"cores", ScalingProfile::kCores},
                       {"serial_share", scaling.serial_share()},
                       {"imbalance", scaling.imbalance()},
                       {"projected_speedup", scaling.projected_speedup()}};
  }
  return json;
}

}  // namespace

std::string json_report(const Report& report) {
  const Statistics& statistics = report.statistics;
  Json json = subject_json(report);
  json["cycles"] = statistics.cycles;
  json["active_cycles"] = statistics.active_cycles;
  json["sm_clock_mhz"] = statistics.sm_clock_mhz;
  json["time_us"] = statistics.time_us;
  json["back_to_back_us"] = statistics.back_to_back_us;
  if (const auto rate = throughput(report)) {
    json["throughput"] = {{"tflops", rate->tflops},
                          {"peak_tflops", rate->peak_tflops},
                          {"share_of_peak", share(rate->tflops, rate->peak_tflops)},
                          {"peak_of", rate->tensor ? "tensor" : "half2"}};
  }
  if (report.check) json["check"] = check_json(*report.check);
  if (report.hazards) json["hazards"] = hazards_json(report);
  json["launch"] = launch_json(report);
  json["occupancy"] = occupancy_json(report);
  json["utilisation"] = figures_json(unit_utilisation(statistics));
  json["warp_stalls"] = figures_json(warp_stalls(statistics));
  json["memory"] = memory_json(report);
  if (const auto energy = estimate_energy(report)) json["energy"] = energy_json(*energy);
  if (const auto sustained = estimate_sustained(report)) {
    json["sustained"] = {{"time_us", sustained->time_us},
                         {"sm_clock_mhz", sustained->sm_clock_mhz},
                         {"watts", sustained->watts}};
  }
  add_area(json, area_of(report.gpu));
  add_key_notes(json, report);
  add_counters(json, statistics.counters);
  json["host"] = host_json(report);
  return json_text(json, 2) + "\n";
}

}  // namespace hgemmsim
