#include <fmt/format.h>

#include <cmath>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/table.hpp"
#include "sim/config/scaling.hpp"
#include "sim/report/figures.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/study/energy_check.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

std::string energy_error_text(double error) { return fmt::format("{:+.1f}%", 100 * error); }

/// Adds a column of errors, with their mean and maximum, and returns the mean in percent.
double add_error_column(TableRows& rows, const std::string& title,
                        const std::vector<double>& errors) {
  double mean = 0;
  double worst = 0;
  rows[0].push_back(title);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    rows[i + 1].push_back(energy_error_text(errors[i]));
    mean += std::abs(errors[i]) / errors.size();
    if (std::abs(errors[i]) > std::abs(worst)) worst = errors[i];
  }
  rows[errors.size() + 1].push_back(percent(mean));
  rows[errors.size() + 2].push_back(energy_error_text(worst));
  return 100 * mean;
}

}  // namespace

ExitStatus energy_command(CommandLine& line) {
  std::string file = data_folder() / "validate" / "measurements" / "h100-power.json";
  std::string gpu_name;
  std::vector<std::string> workloads;
  std::vector<std::string> settings;
  bool fit = false;
  std::optional<double> limit;
  TimingOptions timing{.threads = available_threads()};
  line.operands("WORKLOAD", "Only the cases of this kernel", workloads);
  line.option("measurements", "FILE",
              "From 'hgemmsim measure --power' (default: the stored H100's)", file);
  line.option("gpu", "NAME|FILE", "The GPU to simulate (default: the one that was measured)",
              gpu_name);
  line.option("set", "KEY=VALUE", "Change one key of it", settings);
  line.flag("fit", "Fit new coefficients, and give each kernel's error under a fit to the others",
            fit);
  line.option("max-mean-error", "PERCENT", "Exit with 1 if the mean error is larger", limit);
  line.integer("threads", "Host threads (default: all cores)", timing.threads, 1, 1024);
  line.example("wmma persistent");
  line.example("--measurements power.json --fit");
  if (!line.parse()) return ExitStatus::done;

  Measurements measurements = read_measurements(file);
  const GpuConfig gpu = config_for(measurements.device, gpu_name, settings);
  if (!workloads.empty())
    measurements.cases = select_measurements(measurements, cross_cases(workloads, {}, {}));
  if (!fit && gpu.energy.idle_watts == 0)
    throw InputError(
        fmt::format("the {} has no energy.idle_power; --fit gives every coefficient", gpu.name));
  const std::vector<study::PowerCase> cases =
      study::simulate_power_cases(measurements, gpu, timing);
  const double idle_watts = measurements.idle_watts.value_or(0);
  const EnergyConfig coefficients = fit ? study::fit_energy(cases, idle_watts) : scaled_energy(gpu);

  TableRows rows = {{"Case", "GPU W", "Estimate W", "GPU uJ", "Estimate uJ"}};
  std::vector<double> errors;
  for (const study::PowerCase& next : cases) {
    const double estimate = next.estimated_uj(coefficients);
    rows.push_back(
        {next.label, three_digits(next.measured.watts), three_digits(estimate / next.simulated_us),
         three_digits(next.measured.watts * next.measured.launch_us), three_digits(estimate)});
    errors.push_back(next.error(coefficients));
  }
  for (const char* title : {"Mean of the absolute errors", "Worst"})
    rows.push_back({title, "", "", "", ""});
  double mean = add_error_column(rows, "Error", errors);
  if (fit) mean = add_error_column(rows, "Held out", study::held_out_errors(cases, idle_watts));
  std::string text =
      fmt::format("{} ({}): the power of the board, and the energy of one launch.\n\n{}",
                  measurements.device.name, measurements.date, plain_table(rows, "lrrrrrr"));
  if (fit) {
    text += "\nenergy:\n";
    for (const EnergyTerm& term : cases[0].terms) {
      const bool is_idle = term.coefficient == &EnergyConfig::idle_watts;
      text += fmt::format("  {}: {:.4g} {}\n", term.name, coefficients.*term.coefficient,
                          is_idle ? "W  # measured" : "pJ  # fitted");
    }
  }
  print_result(text);
  return limit && mean > *limit ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace hgemmsim
