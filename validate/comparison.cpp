#include "validate/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/platform/files.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

/// A measurement may keep only the first digits of an output's hash.
constexpr std::size_t kMinHashDigits = 16;

std::optional<BitDifference> difference_from_kept(const Buffer& simulated,
                                                  const std::filesystem::path& kept) {
  std::error_code ignored;
  const std::size_t bytes = simulated.bytes().size();
  if (std::filesystem::file_size(kept, ignored) != bytes) return std::nullopt;
  const std::string measured = read_file(kept, bytes);
  return find_bit_difference(simulated.spec(), simulated.bytes(),
                             std::as_bytes(std::span(measured)));
}

void compare_bits(const Workload& workload, const std::vector<Buffer>& buffers,
                  const std::filesystem::path& outputs_folder, CaseComparison& result) {
  const Measurement& measurement = result.measurement;
  if (buffers.empty() || measurement.output_hashes.empty()) return;
  if (!measurement.repeatable) {
    result.bits = Bits::unrepeatable;
    return;
  }
  for (const auto& [name, hash] : measurement.output_hashes) {
    const Buffer& output = buffers[workload.buffer_index(name)];
    // A real GPU has other addresses, as in the descriptors that a kernel builds.
    if (output.spec().holds_addresses) continue;
    if (hash.size() < kMinHashDigits || !output.hash().starts_with(hash))
      result.differences[name] = difference_from_kept(output, outputs_folder / hash);
    result.bits = result.differences.empty() ? Bits::same : Bits::different;
  }
}

/// Whether cycles can be compared in this cache state.
bool has_profiles(const Measurements& measurements, CacheState state) {
  const auto& cases = measurements.cases;
  if (std::ranges::any_of(cases, [](const Measurement& next) { return next.profiles.empty(); }))
    return false;
  if (std::ranges::all_of(cases,
                          [&](const Measurement& next) { return next.profiles.contains(state); }))
    return true;
  throw InputError(
      fmt::format("the measurements were not made with {} caches", cache_state_name(state)));
}

}  // namespace

Comparison compare(const Measurements& measurements, const GpuConfig& gpu, RunOptions options,
                   const std::filesystem::path& outputs_folder, const CaseListener& on_case) {
  const std::vector<Workload> workloads = load_measured_workloads(measurements);
  const CacheState asked = options.warm ? CacheState::warm : CacheState::cold;
  const bool by_cycles = has_profiles(measurements, asked);
  Comparison comparison{measurements.device, gpu.name, measurements.date,
                        by_cycles ? asked : CacheState::warm, by_cycles};
  options.warm = comparison.state == CacheState::warm;

  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const Measurement& measurement = measurements.cases[i];
    const std::string label = case_label(workloads[i], gpu.sm.count);
    on_case(fmt::format("{}/{} {}", i + 1, workloads.size(), label));
    const RunResult run = Session(gpu).run({workloads[i], options});
    const Statistics& statistics = run.report.statistics;
    CaseComparison result{.label = label,
                          .measurement = measurement,
                          .isa = run.report.program.isa,
                          .statistics = statistics,
                          .check = run.report.check,
                          .measured = by_cycles ? measurement.profiles.at(asked).cycles.median
                                                : measurement.back_to_back_us.median,
                          .simulated = by_cycles ? statistics.cycles : statistics.back_to_back_us};
    if (run.report.has_hazards()) result.hazard = hazards_summary(run.report);
    compare_bits(workloads[i], run.buffers, outputs_folder, result);
    comparison.cases.push_back(std::move(result));
  }
  return comparison;
}

ErrorSummary summarise_errors(const std::vector<CaseComparison>& cases) {
  ErrorSummary summary;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const double error = cases[i].error_percent();
    summary.mean_percent += std::abs(error) / cases.size();
    summary.bias_percent += error / cases.size();
    if (std::abs(error) > std::abs(cases[summary.worst].error_percent())) summary.worst = i;
    for (std::size_t j = 0; j < i; ++j) {
      const double measured_gap = cases[i].measured - cases[j].measured;
      if (measured_gap != 0) ++summary.pairs;
      if (measured_gap * (cases[i].simulated - cases[j].simulated) > 0) ++summary.pairs_in_order;
    }
  }
  return summary;
}

}  // namespace hgemmsim
