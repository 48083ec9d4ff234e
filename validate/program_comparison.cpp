#include "validate/program_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

double sum_over(const ProgramRun& run, LaunchRange range, double ProgramLaunch::*figure) {
  double sum = 0;
  for (const ProgramLaunch& launch : std::span(run.launches).subspan(range.first, range.count))
    sum += launch.*figure;
  return sum;
}

std::vector<LineDifference> differing_lines(std::string_view measured, std::string_view simulated) {
  const auto lines_of = [](std::string_view text) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    return text.empty() ? std::vector<std::string_view>() : split(text, '\n');
  };
  const std::vector<std::string_view> real = lines_of(measured);
  const std::vector<std::string_view> ours = lines_of(simulated);
  std::vector<LineDifference> differences;
  for (std::size_t i = 0; i < std::max(real.size(), ours.size()); ++i) {
    LineDifference difference{i + 1};
    if (i < real.size()) difference.measured = real[i];
    if (i < ours.size()) difference.simulated = ours[i];
    if (difference.measured != difference.simulated) differences.push_back(std::move(difference));
  }
  return differences;
}

}  // namespace

ProgramRun run_of(const cuda::Journal& journal, const std::string& output) {
  const auto extents = [](const Dim3& size) {
    return ProgramLaunch::Extents{size.x, size.y, size.z};
  };
  ProgramRun run{.output = valid_utf8(output), .exit_status = journal.exit_status};
  for (const cuda::LaunchRecord& launch : journal.launches) {
    run.launches.push_back({launch.kernel, extents(launch.grid), extents(launch.block),
                            static_cast<double>(launch.cycles), launch.time_us});
  }
  return run;
}

std::optional<double> MatchComparison::error_percent() const {
  if ((kind != Kind::same && kind != Kind::cublas) || simulated_cycles == 0) return std::nullopt;
  return 100 * (simulated_cycles / measured_cycles - 1);
}

void ProgramComparison::compare() {
  const ProgramRun& measured = measurement.run;
  for (const LaunchMatch& match : match_launches(measured.launches, simulated.launches)) {
    matches.push_back({match, sum_over(measured, match.measured, &ProgramLaunch::cycles),
                       sum_over(simulated, match.simulated, &ProgramLaunch::cycles),
                       sum_over(measured, match.measured, &ProgramLaunch::time_us),
                       sum_over(simulated, match.simulated, &ProgramLaunch::time_us)});
  }
  if (has_values) output_differences = differing_lines(measured.output, simulated.output);
}

MatchErrors ProgramComparison::errors(LaunchMatch::Kind kind) const {
  MatchErrors errors;
  double measured_cycles = 0;
  double simulated_cycles = 0;
  for (const MatchComparison& match : matches) {
    const std::optional<double> error = match.error_percent();
    if (match.kind != kind || !error) continue;
    ++errors.count;
    errors.mean += std::abs(*error);
    errors.bias += *error;
    measured_cycles += match.measured_cycles;
    simulated_cycles += match.simulated_cycles;
    if (errors.worst == nullptr || std::abs(*error) > std::abs(*errors.worst->error_percent()))
      errors.worst = &match;
  }
  if (errors.count == 0) return errors;
  errors.mean /= errors.count;
  errors.bias /= errors.count;
  errors.of_sum = 100 * (simulated_cycles / measured_cycles - 1);
  return errors;
}

std::size_t ProgramComparison::unmatched_launches() const {
  std::size_t count = 0;
  for (const MatchComparison& match : matches) {
    if (match.kind != LaunchMatch::Kind::same && match.kind != LaunchMatch::Kind::cublas)
      count += match.measured.count + match.simulated.count;
  }
  return count;
}

std::string ProgramComparison::label(const MatchComparison& match) const {
  return fmt::format("launch {}, {}", match.simulated.first + 1,
                     cuda::short_kernel_name(simulated.launches.at(match.simulated.first).kernel));
}

}  // namespace hgemmsim
