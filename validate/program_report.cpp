// The text and the JSON of a ProgramComparison.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "validate/program_comparison.hpp"

namespace hgemmsim {
namespace {

using Matches = std::span<const MatchComparison>;

constexpr std::array kMatchKeys = {"same",         "other_shape",   "cublas",
                                   "cublas_calls", "only_measured", "only_simulated"};

std::string extents_text(const ProgramLaunch::Extents& extents) {
  const std::size_t rank = extents[2] != 1 ? 3 : extents[1] != 1 ? 2 : 1;
  return fmt::format("{}", fmt::join(std::span(extents).first(rank), "x"));
}

/// The launch that names a match: the simulator's, if there is one.
const ProgramLaunch& leading_launch(const ProgramComparison& comparison,
                                    const MatchComparison& match) {
  return match.simulated.count != 0 ? comparison.simulated.launches[match.simulated.first]
                                    : comparison.measurement.run.launches[match.measured.first];
}

std::string match_note(const ProgramComparison& comparison, const MatchComparison& match) {
  using Kind = LaunchMatch::Kind;
  if (match.kind == Kind::only_simulated) return "only in the simulator";
  if (match.kind == Kind::only_measured) return "only on the GPU";
  if (match.simulated_cycles == 0) return "faulted in the simulator";
  const ProgramLaunch& real = comparison.measurement.run.launches[match.measured.first];
  if (match.kind == Kind::other_shape)
    return fmt::format("the GPU ran {} of {}", extents_text(real.grid), extents_text(real.block));
  if (match.kind == Kind::same) return "";
  return fmt::format(
      "{}: {}{}", match.kind == Kind::cublas ? "cuBLAS" : "other calls of cuBLAS",
      cuda::short_kernel_name(real.kernel),
      match.measured.count > 1 ? fmt::format(" and {} more", match.measured.count - 1) : "");
}

/// The row of one match, or of repetitions of it with their mean figures.
std::vector<std::string> match_row(const ProgramComparison& comparison, Matches matches) {
  MatchComparison mean{static_cast<const LaunchMatch&>(matches.front())};
  for (const MatchComparison& match : matches) {
    for (const auto figure : {&MatchComparison::measured_cycles, &MatchComparison::simulated_cycles,
                              &MatchComparison::measured_us, &MatchComparison::simulated_us})
      mean.*figure += match.*figure / matches.size();
  }
  const std::size_t first = mean.simulated.first + 1;
  const std::size_t last = matches.back().simulated.first + matches.back().simulated.count;
  const std::string numbers = mean.simulated.count == 0 ? "-"
                              : first == last           ? std::to_string(first)
                                                        : fmt::format("{}-{}", first, last);
  const auto cycles = [](double value) {
    return value == 0 ? "-" : with_commas(std::llround(value));
  };
  const auto time = [](double value) { return value == 0 ? "-" : three_digits(value); };
  const ProgramLaunch& launch = leading_launch(comparison, mean);
  const std::optional<double> error = mean.error_percent();
  std::string note = match_note(comparison, mean);
  if (matches.size() > 1)
    note = fmt::format("mean of {}{}{}", matches.size(), note.empty() ? "" : "; ", note);
  return {numbers,
          cuda::short_kernel_name(launch.kernel),
          extents_text(launch.grid),
          extents_text(launch.block),
          cycles(mean.measured_cycles),
          cycles(mean.simulated_cycles),
          error ? fmt::format("{:+.1f}%", *error) : "-",
          time(mean.measured_us),
          time(mean.simulated_us),
          note};
}

TableRows match_rows(const ProgramComparison& comparison) {
  constexpr std::size_t kLongestListedRun = 4;
  TableRows rows = {{"Launch", "Kernel", "Grid", "Block", "GPU cycles", "Simulated", "Error",
                     "GPU us", "Simulated", "Note"}};
  for (Matches rest = comparison.matches; !rest.empty();) {
    const ProgramLaunch& launch = leading_launch(comparison, rest[0]);
    const std::string note = match_note(comparison, rest[0]);
    std::size_t run = std::ranges::find_if(
                          rest,
                          [&](const MatchComparison& match) {
                            const ProgramLaunch& other = leading_launch(comparison, match);
                            return other.kernel != launch.kernel || !other.has_shape_of(launch) ||
                                   match_note(comparison, match) != note;
                          }) -
                      rest.begin();
    if (run <= kLongestListedRun) run = 1;
    rows.push_back(match_row(comparison, rest.first(run)));
    rest = rest.subspan(run);
  }
  return rows;
}

/// A line of the program's output, shortened, and without characters that a terminal obeys.
std::string quoted_line(const std::optional<std::string>& line) {
  constexpr std::size_t kLongest = 200;
  if (!line) return "nothing";
  return nlohmann::json(line->substr(0, kLongest))
             .dump(-1, ' ', false, nlohmann::json::error_handler_t::ignore) +
         (line->size() > kLongest ? "..." : "");
}

void add_output_lines(const ProgramComparison& comparison, std::vector<std::string>& lines) {
  constexpr std::size_t kShownDifferences = 5;
  if (!comparison.has_values) {
    lines.emplace_back("Exit status and output: not compared");
    return;
  }
  const int real = comparison.measurement.run.exit_status;
  const int ours = comparison.simulated.exit_status;
  lines.push_back(real == ours
                      ? fmt::format("Exit status: {} on both", real)
                      : fmt::format("Exit status: {} on the GPU, {} in the simulator", real, ours));
  const std::span differences = comparison.output_differences;
  lines.push_back(differences.empty()
                      ? "Output: the same"
                      : fmt::format("Output: differs in {} line{}", differences.size(),
                                    differences.size() == 1 ? "" : "s"));
  for (const LineDifference& one :
       differences.first(std::min(differences.size(), kShownDifferences))) {
    lines.push_back(fmt::format("Line {}: {} on the GPU, {} in the simulator", one.line,
                                quoted_line(one.measured), quoted_line(one.simulated)));
  }
}

std::vector<std::string> program_summary_lines(const ProgramComparison& comparison) {
  std::vector<std::string> lines;
  const auto add_errors = [&](LaunchMatch::Kind kind, std::string_view title, std::string_view one,
                              std::string_view many) {
    const MatchErrors errors = comparison.errors(kind);
    if (errors.count == 0) return;
    lines.push_back(fmt::format(
        "{} {} {}: mean {:.1f}%, bias {:+.1f}%, of their sum {:+.1f}%, worst {:+.1f}% ({})", title,
        with_commas(errors.count), errors.count == 1 ? one : many, errors.mean, errors.bias,
        errors.of_sum, *errors.worst->error_percent(), comparison.label(*errors.worst)));
  };
  add_errors(LaunchMatch::Kind::same, "Error over", "launch", "launches");
  add_errors(LaunchMatch::Kind::cublas, "hgemmsim's cuBLAS kernels against NVIDIA's, over", "call",
             "calls");
  if (const std::size_t unmatched = comparison.unmatched_launches(); unmatched != 0)
    lines.push_back(fmt::format("Launches without a counterpart: {}", with_commas(unmatched)));
  add_output_lines(comparison, lines);
  return lines;
}

nlohmann::ordered_json side_json(const ProgramRun& run, LaunchRange range) {
  auto launches = nlohmann::ordered_json::array();
  for (std::size_t i = range.first; i < range.first + range.count; ++i) {
    const ProgramLaunch& launch = run.launches[i];
    launches.push_back({{"number", i + 1},
                        {"kernel", launch.kernel},
                        {"grid", launch.grid},
                        {"block", launch.block},
                        {"cycles", launch.cycles},
                        {"time_us", launch.time_us}});
  }
  return launches;
}

void add_errors_json(const MatchErrors& errors, nlohmann::ordered_json& json) {
  json["compared"] = errors.count;
  if (errors.count == 0) return;
  json.update({{"mean_error_percent", errors.mean},
               {"bias_percent", errors.bias},
               {"sum_error_percent", errors.of_sum},
               {"worst_error_percent", *errors.worst->error_percent()}});
}

}  // namespace

std::string program_comparison_text(const ProgramComparison& comparison, bool markdown) {
  const ProgramMeasurement& measurement = comparison.measurement;
  std::string text =
      fmt::format("{}{}, against {} ({}), {} caches.\n\n{}\n", comparison.gpu,
                  comparison.is_estimate ? " with estimates" : "", measurement.device.name,
                  comparison.origin, cache_state_name(measurement.state),
                  (markdown ? markdown_table : plain_table)(match_rows(comparison), "llllrrrrrl"));
  for (const std::string& line : program_summary_lines(comparison))
    text += fmt::format("{}{}\n", markdown ? "- " : "", line);
  return text;
}

std::string program_comparison_json(const ProgramComparison& comparison) {
  using nlohmann::ordered_json;
  const ProgramMeasurement& measurement = comparison.measurement;
  ordered_json json = {{"format", "hgemmsim program validation"},
                       {"version", 1},
                       {"gpu", comparison.gpu},
                       {"device", measurement.device.name},
                       {"measured_on", comparison.origin},
                       {"command", measurement.command},
                       {"caches", cache_state_name(measurement.state)},
                       {"quantity", "cycles"},
                       {"estimated", comparison.is_estimate}};
  add_errors_json(comparison.errors(LaunchMatch::Kind::same), json);
  add_errors_json(comparison.errors(LaunchMatch::Kind::cublas), json["cublas"]);
  json["unmatched_launches"] = comparison.unmatched_launches();
  if (comparison.has_values) {
    json["exit_status"] = {{"measured", measurement.run.exit_status},
                           {"simulated", comparison.simulated.exit_status}};
    const auto text = [](const std::optional<std::string>& line) {
      return line ? ordered_json(*line) : ordered_json();
    };
    ordered_json& differences = json["output_differences"] = ordered_json::array();
    for (const LineDifference& one : comparison.output_differences) {
      differences.push_back({{"line", one.line},
                             {"measured", text(one.measured)},
                             {"simulated", text(one.simulated)}});
    }
  }
  ordered_json& matches = json["matches"] = ordered_json::array();
  for (const MatchComparison& match : comparison.matches) {
    ordered_json& item = matches.emplace_back(
        ordered_json{{"kind", kMatchKeys[static_cast<int>(match.kind)]},
                     {"measured", side_json(measurement.run, match.measured)},
                     {"simulated", side_json(comparison.simulated, match.simulated)}});
    if (const auto error = match.error_percent()) item["error_percent"] = *error;
  }
  return json.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace hgemmsim
