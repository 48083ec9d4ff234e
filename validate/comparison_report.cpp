#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "validate/comparison.hpp"
#include "validate/figure_errors.hpp"

namespace hgemmsim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kComparisonFormat = "hgemmsim validation";
constexpr int kComparisonVersion = 1;

std::string bits_name(Bits bits) {
  constexpr std::array kNames = {"same", "different", "unrepeatable", "not compared"};
  return kNames[static_cast<int>(bits)];
}

std::string comparison_heading(const Comparison& comparison) {
  std::set<std::string> code;
  for (const CaseComparison& next : comparison.cases)
    code.insert(next.isa == Isa::sass ? "SASS" : "PTX");
  return fmt::format(
      "{} from {}, against {} ({}), {} caches{}", comparison.gpu, fmt::join(code, " and "),
      comparison.device.name, comparison.origin, cache_state_name(comparison.state),
      comparison.by_cycles ? "" : ".\nNo profiler counters were read, so times are compared");
}

TableRows comparison_rows(const Comparison& comparison) {
  const auto figure = [&](double value) {
    return comparison.by_cycles ? with_commas(std::llround(value)) : three_digits(value);
  };
  TableRows rows = {{"Case", comparison.by_cycles ? "GPU cycles" : "GPU us", "Simulated", "Error",
                     "Bits", "Kernel us", "cuBLAS us"}};
  for (const CaseComparison& next : comparison.cases) {
    const Measurement& measurement = next.measurement;
    rows.push_back({next.label, figure(next.measured), figure(next.simulated),
                    fmt::format("{:+.1f}%", next.error_percent()),
                    next.bits == Bits::not_compared ? "-" : bits_name(next.bits),
                    three_digits(measurement.back_to_back_us.median),
                    measurement.cublas_us ? three_digits(*measurement.cublas_us) : "-"});
  }
  return rows;
}

std::string difference_text(const std::string& buffer,
                            const std::optional<BitDifference>& difference) {
  if (!difference)
    return buffer + " has another hash; to see where, validate live or measure with --keep-outputs";
  return fmt::format(
      "{} of {} elements of {} differ, by up to {} ULPs; the first, [{}], is {} for the GPU's {}",
      with_commas(difference->differing), with_commas(difference->elements), buffer,
      with_commas(difference->largest_ulps), fmt::join(difference->first, ", "),
      difference->first_simulated, difference->first_measured);
}

std::vector<std::string> summary_lines(const std::vector<CaseComparison>& cases) {
  const ErrorSummary errors = summarise_errors(cases);
  std::vector<std::string> lines = {fmt::format(
      "Error: mean {:.1f}%, bias {:+.1f}%, worst {:+.1f}% ({})", errors.mean_percent,
      errors.bias_percent, cases[errors.worst].error_percent(), cases[errors.worst].label)};
  if (errors.pairs > 0) {
    lines.push_back(fmt::format("Rank order: {} of {} pairs of cases are in the GPU's order",
                                errors.pairs_in_order, errors.pairs));
  }
  const auto same = std::ranges::count(cases, Bits::same, &CaseComparison::bits);
  const auto compared = same + std::ranges::count(cases, Bits::different, &CaseComparison::bits);
  lines.push_back(compared == 0
                      ? "Bits: not compared"
                      : fmt::format("Bits: {} of {} cases have the GPU's", same, compared));
  for (const CaseComparison& next : cases) {
    for (const auto& [buffer, difference] : next.differences)
      lines.push_back(fmt::format("{}: {}", next.label, difference_text(buffer, difference)));
    if (next.check && (!next.check->passed || next.check->inconclusive()))
      lines.push_back(fmt::format("{}: {}", next.label, next.check->summary()));
    if (!next.hazard.empty()) lines.push_back(fmt::format("{}: {}", next.label, next.hazard));
  }
  return lines;
}

/// Each figure that both sides have.
Json side_by_side(const std::map<std::string, double>& measured,
                  const std::map<std::string, double>& simulated) {
  Json json = Json::object();
  for (const auto& [name, value] : measured) {
    if (simulated.contains(name))
      json[name] = {{"measured", value}, {"simulated", simulated.at(name)}};
  }
  return json;
}

void add_profile_json(const Profile& profile, const Statistics& statistics, Json& json) {
  json["spread_percent"] = profile.cycles.spread_percent;
  json["active_cycles"] = {{"measured", profile.active_cycles},
                           {"simulated", statistics.active_cycles}};
  json["time_us"] = {{"measured", profile.time_us}, {"simulated", statistics.time_us}};
  json["counters"] = side_by_side(profile.counters, simulated_counters(statistics));
  json["warp_stalls"] = side_by_side(profile.warp_stalls, simulated_stalls(statistics));
}

Json difference_json(const std::optional<BitDifference>& difference) {
  if (!difference) return nullptr;
  return {{"differing", difference->differing},
          {"elements", difference->elements},
          {"first", difference->first},
          {"first_simulated", difference->first_simulated},
          {"first_measured", difference->first_measured},
          {"largest_ulps", difference->largest_ulps}};
}

Json case_json(const Comparison& comparison, const CaseComparison& result) {
  const Measurement& measurement = result.measurement;
  Json json = {{"case", result.label},
               {"params", measurement.launch.overrides},
               {"isa", result.isa == Isa::sass ? "sass" : "ptx"},
               {"measured", result.measured},
               {"simulated", result.simulated},
               {"error_percent", result.error_percent()},
               {"spread_percent", measurement.back_to_back_us.spread_percent},
               {"bits", bits_name(result.bits)},
               {"kernel_us", measurement.back_to_back_us.median}};
  if (measurement.cublas_us) json["cublas_us"] = *measurement.cublas_us;
  if (result.check) {
    json["check_passed"] = result.check->passed;
    json["check_verdict"] = result.check->verdict();
  }
  if (!result.hazard.empty()) json["hazard"] = result.hazard;
  for (const auto& [buffer, difference] : result.differences)
    json["differences"][buffer] = difference_json(difference);
  if (comparison.by_cycles)
    add_profile_json(measurement.profiles.at(comparison.state), result.statistics, json);
  return json;
}

}  // namespace

std::string comparison_text(const Comparison& comparison, bool markdown) {
  std::string text =
      comparison_heading(comparison) + ".\n\n" +
      (markdown ? markdown_table : plain_table)(comparison_rows(comparison), "lrrrlrr") + "\n";
  for (const std::string& line : summary_lines(comparison.cases))
    text += fmt::format("{}{}\n", markdown ? "- " : "", line);
  return text;
}

std::string comparison_json(const Comparison& comparison) {
  const ErrorSummary errors = summarise_errors(comparison.cases);
  Json json = {{"format", kComparisonFormat},
               {"version", kComparisonVersion},
               {"gpu", comparison.gpu},
               {"device", comparison.device.name},
               {"measured_on", comparison.origin},
               {"caches", cache_state_name(comparison.state)},
               {"quantity", comparison.quantity()},
               {"mean_error_percent", errors.mean_percent},
               {"bias_percent", errors.bias_percent},
               {"worst_error_percent", comparison.cases[errors.worst].error_percent()},
               {"pairs", errors.pairs},
               {"pairs_in_order", errors.pairs_in_order}};
  for (const CaseComparison& next : comparison.cases)
    json["cases"].push_back(case_json(comparison, next));
  return json.dump(2) + "\n";
}

}  // namespace hgemmsim
