#include "tools/study/energy_check.hpp"

#include <algorithm>
#include <numeric>

#include "validate/like_with_like.hpp"

namespace hgemmsim::study {

double PowerCase::estimated_uj(const EnergyConfig& coefficients) const {
  double total = 0;
  for (const EnergyTerm& term : terms) total += term.weight * (coefficients.*term.coefficient);
  return total;
}

double PowerCase::error(const EnergyConfig& coefficients) const {
  return estimated_uj(coefficients) / (measured.watts * measured.launch_us) - 1;
}

std::vector<PowerCase> simulate_power_cases(const Measurements& measurements, const GpuConfig& gpu,
                                            const TimingOptions& options) {
  const std::vector<Workload> workloads = load_measured_workloads(measurements);
  std::vector<PowerCase> cases;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const std::optional<PowerReading>& power = measurements.cases[i].power;
    if (!power) continue;
    const Report report =
        Session(gpu)
            .run({workloads[i], {.timing_only = true, .warm = true, .timing = options}})
            .report;
    const double time_us = report.statistics.back_to_back_us;
    cases.push_back({case_label(workloads[i], gpu.sm.count), workloads[i].name, *power, time_us,
                     energy_terms(report, time_us)});
  }
  if (cases.empty())
    throw InputError("no case has a reading of power; measure with --power SECONDS");
  return cases;
}

// Coordinate descent: each step optimises one coefficient with the others held fixed.
EnergyConfig fit_energy(const std::vector<PowerCase>& cases, double idle_watts) {
  constexpr int kSweeps = 20'000;
  EnergyConfig fitted{.idle_watts = idle_watts};
  if (cases.empty()) return fitted;
  std::vector<double> left;  // The share of each case's energy that is not yet explained.
  std::vector<std::vector<double>> columns(cases[0].terms.size());
  for (const PowerCase& next : cases) {
    left.push_back(1 - idle_watts / next.measured.watts);
    for (std::size_t j = 0; j < columns.size(); ++j)
      columns[j].push_back(next.terms[j].weight / (next.measured.watts * next.measured.launch_us));
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::vector<double>& column = columns[j];
      const auto field = cases[0].terms[j].coefficient;
      const double norm = std::inner_product(column.begin(), column.end(), column.begin(), 0.0);
      if (field == &EnergyConfig::idle_watts || norm == 0) continue;
      const double wanted =
          std::inner_product(column.begin(), column.end(), left.begin(), 0.0) / norm;
      const double step = std::max(wanted, -(fitted.*field));
      fitted.*field += step;
      for (std::size_t i = 0; i < left.size(); ++i) left[i] -= step * column[i];
    }
  }
  return fitted;
}

std::vector<double> held_out_errors(const std::vector<PowerCase>& cases, double idle_watts) {
  std::vector<double> errors;
  for (const PowerCase& next : cases) {
    std::vector<PowerCase> others = cases;
    std::erase_if(others, [&](const PowerCase& other) { return other.kernel == next.kernel; });
    errors.push_back(next.error(fit_energy(others, idle_watts)));
  }
  return errors;
}

}  // namespace hgemmsim::study
