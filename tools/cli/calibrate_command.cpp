#include "sim/base/platform/files.hpp"
#include "sim/config/gpu_files.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/reading_arguments.hpp"
#include "tools/cli/run_arguments.hpp"
#include "validate/calibration/calibrate.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {

ExitStatus calibrate_command(CommandLine& line) {
  ReadingArguments arguments(line);
  std::string base;
  std::string output = "-";
  line.option("base", "NAME|FILE", "The GPU to start from (default: the nearest built-in one)",
              base);
  line.option("output", "FILE|-", "Where the description goes (default: the standard output)",
              output);
  line.also('o');
  line.example("-o my-card.yaml");
  line.example("--readings h200 --base h100 launches");
  if (!line.parse()) return ExitStatus::done;
  std::vector inputs = gpu_files(base);
  inputs.emplace_back(arguments.file());
  check_outputs({output}, inputs);

  std::vector<Microbenchmark> benchmarks = arguments.benchmarks();
  std::erase_if(benchmarks, [](const Microbenchmark& next) { return next.key.empty(); });
  if (benchmarks.empty()) throw InputError("none of these microbenchmarks sets a key");
  const Readings readings = arguments.readings(benchmarks);
  if (base.empty()) base = nearest_built_in_gpu(readings.device);
  const std::string yaml =
      calibrate(readings, with_readings(benchmarks, readings), base, arguments.threads());
  output == "-" ? print_result(yaml) : write_file(output, yaml);
  return ExitStatus::done;
}

}  // namespace hgemmsim
