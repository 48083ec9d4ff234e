#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "sim/base/platform/files.hpp"
#include "sim/base/table.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/reading_arguments.hpp"
#include "tools/cli/run_arguments.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {

ExitStatus microbench_command(CommandLine& line) {
  ReadingArguments arguments(line);
  std::string gpu_name;
  std::string output;
  std::vector<std::string> settings;
  std::optional<double> limit;
  bool markdown = false;
  line.option("output", "FILE", "Store the GPU's readings, and simulate nothing", output);
  line.also('o');
  line.option("gpu", "NAME|FILE", "The GPU to simulate (default: the one that was measured)",
              gpu_name);
  line.option("set", "KEY=VALUE", "Change one key of it", settings);
  line.option("max-mean-error", "PERCENT", "Exit with status 1 if the mean error is larger", limit);
  line.flag("markdown", "Print the table as Markdown", markdown);
  line.example("--readings h100 'shared memory' barriers");
  line.example("-o my-card.json");
  if (!line.parse()) return ExitStatus::done;

  if (!output.empty()) {
    refuse_options(line, {"readings", "gpu", "set", "max-mean-error", "markdown"},
                   "--output only measures");
    check_outputs({output}, {});
    write_file(output, readings_json(arguments.readings(arguments.benchmarks())));
    return ExitStatus::done;
  }
  const Readings readings = arguments.readings(arguments.benchmarks());
  const std::vector<Microbenchmark> benchmarks = with_readings(arguments.benchmarks(), readings);
  const GpuConfig gpu = config_for(readings.device, gpu_name, settings);
  TableRows rows = {{"Topic", "Microbenchmark", "GPU", "Simulated", "Error"}};
  std::vector<double> errors;
  double mean = 0;
  StepProgress progress("microbenchmark", benchmarks.size());
  for (const Microbenchmark& next : benchmarks) {
    progress.note(errors.size());
    const double measured = readings.values.at(next.name);
    const double simulated = simulate_reading(next, gpu, arguments.threads());
    const double error = 100 * (simulated / measured - 1);
    mean += errors.emplace_back(std::abs(error)) / static_cast<double>(benchmarks.size());
    rows.push_back({next.topic, next.name, fmt::format("{:.2f}", measured),
                    fmt::format("{:.2f}", simulated), fmt::format("{:+.1f}%", error)});
  }
  print_result(fmt::format("{}\n{} readings of an {}: mean error {:.1f}%, median {:.1f}%.\n",
                           markdown ? markdown_table(rows, "llrrr") : plain_table(rows, "llrrr"),
                           benchmarks.size(), readings.device.name, mean,
                           summarise(errors).median));
  if (!limit || mean <= *limit) return ExitStatus::done;
  spdlog::error("the mean error is over {}%", *limit);
  return ExitStatus::failed;
}

}  // namespace hgemmsim
