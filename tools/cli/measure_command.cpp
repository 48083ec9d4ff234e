#include <fmt/format.h>

#include <cmath>

#include "sim/base/platform/files.hpp"
#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "tools/cli/case_arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/program_arguments.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {
namespace {

std::string measured_cycles_text(const Measurement& measurement, CacheState state) {
  if (!measurement.profiles.contains(state)) return "-";
  return with_commas(std::llround(measurement.profiles.at(state).cycles.median));
}

std::string measurements_text(const Measurements& measurements,
                              const std::vector<Workload>& workloads) {
  TableRows rows = {
      {"Case", "Cold cycles", "Warm cycles", "Kernel us", "Spread", "TFLOP/s", "cuBLAS us"}};
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const Measurement& next = measurements.cases[i];
    const std::optional<Gemm>& gemm = workloads[i].gemm;
    const double microseconds = next.back_to_back_us.median;
    rows.push_back({case_label(workloads[i], measurements.device.sm_count),
                    measured_cycles_text(next, CacheState::cold),
                    measured_cycles_text(next, CacheState::warm), three_digits(microseconds),
                    percent(next.back_to_back_us.spread_percent / 100),
                    gemm ? three_digits(share(gemm->operations() / 1e6, microseconds)) : "-",
                    next.cublas_us ? three_digits(*next.cublas_us) : "-"});
    if (next.power) rows.back().push_back(three_digits(next.power->watts));
  }
  if (measurements.idle_watts) rows.front().emplace_back("Watts");
  return fmt::format("{}, median of {}.\n\n{}", measurements.device.name, measurements.repeats,
                     plain_table(rows, "lrrrrrrr"));
}

std::vector<std::filesystem::path> dump_files(const std::vector<std::string>& dumps,
                                              const std::vector<Workload>& workloads) {
  if (!dumps.empty() && workloads.size() != 1)
    throw InputError({"--dump"}, fmt::format("it needs one case, not {}", workloads.size()));
  std::vector<std::filesystem::path> files;
  files.reserve(dumps.size());
  for (const std::string& dump : dumps)
    files.push_back(parse_dump_request(workloads[0], dump).file);
  return files;
}

ExitStatus measure_program(const ProgramArguments& program, CacheState state,
                           const std::string& output) {
  if (output.empty()) throw InputError("name the file for the program's run with --output");
  check_outputs({output}, {program.file()});
  const DeviceInfo device = RealGpu().info();
  const ProgramMeasurement measurement = program.measure(device, state);
  const std::string json = program_measurement_json(measurement);
  if (output != "-") write_file(output, json);
  print_result(output == "-" ? json
                             : fmt::format("{}: {} launches, exit status {}.\n", device.name,
                                           with_commas(measurement.run.launches.size()),
                                           measurement.run.exit_status));
  return ExitStatus::done;
}

}  // namespace

ExitStatus measure_command(CommandLine& line) {
  CaseArguments arguments(line);
  ProgramArguments program(line, arguments);
  bool warm = false;
  std::string output;
  std::vector<std::string> dumps;
  bool keep_outputs = false;
  bool only_launch = false;
  std::optional<double> power_seconds;
  line.option("output", "FILE|-",
              "Store the measurements; with '-', print them instead of the table", output);
  line.also('o');
  line.flag("keep-outputs", "Keep the output buffers beside that file, to show where bits differ",
            keep_outputs);
  line.option("dump", "BUFFER=FILE", "Save a buffer of a single case, as .npy or as raw bytes",
              dumps);
  line.option("power", "SECONDS", "Also read the board's power over this long a run of each case",
              power_seconds);
  line.flag("launch-only", "Launch the cases and time nothing, for a profiler to watch",
            only_launch);
  line.flag("warm", "Leave the caches as PROGRAM leaves them (default: cold for each launch)",
            warm);
  line.example("-o ladder.json");
  line.example("-o gemm.json -- ./gemm 1024");
  line.example("wmma mma-pipelined --mnk 1024x1024x1024 --mnk 4096x4096x4096");
  if (!line.parse()) return ExitStatus::done;
  if (program.is_given({"keep-outputs", "dump", "power", "launch-only"}, {"warm"}))
    return measure_program(program, warm ? CacheState::warm : CacheState::cold, output);
  if (only_launch)
    refuse_options(line, {"output", "dump", "timer", "power"}, "--launch-only records nothing");
  if (output.empty() || output == "-")
    refuse_options(line, {"keep-outputs"}, "it needs --output FILE");

  const RealGpu gpu;
  const std::vector<Workload> workloads = arguments.prepare(gpu.info());
  MeasureOptions options = arguments.options();
  if (only_launch) {
    launch_only(gpu, workloads, options.repeats);
    return ExitStatus::done;
  }
  std::vector<std::filesystem::path> files = dump_files(dumps, workloads);
  if (!output.empty()) files.emplace_back(output);
  check_outputs(files, arguments.inputs(workloads));
  options.dumps = dumps;
  options.power_seconds = power_seconds;
  if (keep_outputs) {
    std::error_code ignored;
    options.outputs_folder = kept_outputs_folder(output);
    std::filesystem::create_directory(options.outputs_folder, ignored);
  }

  const Measurements measurements = measure(gpu, workloads, options);
  const std::string json =
      measurements_json(measurements, (std::filesystem::current_path() / output).parent_path());
  if (!output.empty() && output != "-") write_file(output, json);
  print_result(output == "-" ? json : measurements_text(measurements, workloads));
  return ExitStatus::done;
}

}  // namespace hgemmsim
