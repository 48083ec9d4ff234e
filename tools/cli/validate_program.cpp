// `hgemmsim validate -- PROGRAM`.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sim/base/text.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tools/cli/run_arguments.hpp"
#include "tools/cli/validate_arguments.hpp"
#include "validate/like_with_like.hpp"
#include "validate/program_comparison.hpp"

namespace hgemmsim {
namespace {

/// A measurement without its run, for this machine's GPU.
ProgramMeasurement plan_live_measurement(const ValidateArguments& arguments) try {
  const DeviceInfo device = RealGpu().info();
  require_tool("ncu", "time a program's launches");
  return {.device = device, .state = arguments.run.warm ? CacheState::warm : CacheState::cold};
} catch (const NoGpuError& error) {
  throw InputError(fmt::format(
      "{}. Store the program's run on a machine with a GPU, by 'hgemmsim measure -o FILE -- "
      "PROGRAM', and give that file to --measurements",
      error.what()));
}

ProgramMeasurement read_stored_run(const ProgramArguments& program,
                                   const ValidateArguments& arguments) {
  ProgramMeasurement stored = read_program_measurement(arguments.measurements);
  if (arguments.run.warm && stored.state != CacheState::warm)
    throw InputError({arguments.measurements}, "the program was not measured with warm caches");
  // Folders differ between machines.
  const auto file_name = [](const std::string& word) {
    return std::filesystem::path(word).filename();
  };
  if (!std::ranges::equal(stored.command, program.words(), {}, file_name, file_name))
    spdlog::warn("the GPU ran another command: {}", fmt::join(stored.command, " "));
  return stored;
}

cuda::ExecOptions exec_options_for(const ProgramMeasurement& measurement,
                                   const ValidateArguments& arguments) {
  cuda::ExecOptions options{
      .gpu = config_for(measurement.device, arguments.gpu, arguments.settings),
      .settings = arguments.settings,
      .run = arguments.run};
  // Warm caches are what the program's earlier launches leave, not what a second run would find.
  options.run.warm = false;
  options.cold_caches = measurement.state == CacheState::cold;
  options.run.checks = !options.run.timing_only;
  options.host_clock = cuda::HostClock::real;
  show_launch_progress(options);
  return options;
}

/// The reasons, if any, for which the comparison fails.
std::vector<std::string> program_failures(const ProgramComparison& comparison,
                                          const ValidateArguments& arguments) {
  std::vector<std::string> failures;
  const MatchErrors errors = comparison.errors(LaunchMatch::Kind::same);
  if (errors.count != 0) {
    arguments.check_error(comparison.label(*errors.worst), *errors.worst->error_percent(),
                          failures);
    arguments.check_mean_error(errors.mean, failures);
  }
  const bool has_limit = arguments.max_error || arguments.max_mean_error;
  if (errors.count == 0 && (has_limit || comparison.errors(LaunchMatch::Kind::cublas).count == 0)) {
    failures.emplace_back("no launch is the same in both runs");
  } else if (has_limit && comparison.unmatched_launches() != 0) {
    failures.emplace_back("the limit cannot be checked for launches without a counterpart");
  }
  if (comparison.has_values &&
      comparison.simulated.exit_status != comparison.measurement.run.exit_status)
    failures.emplace_back("the program's exit status is not that on the GPU");
  if (arguments.same_output && !comparison.output_differences.empty())
    failures.emplace_back("the program's output is not that on the GPU");
  return failures;
}

}  // namespace

ExitStatus validate_program(const CommandLine& line, const ProgramArguments& program,
                            const ValidateArguments& arguments) {
  const bool is_live = arguments.measurements.empty() || to_lower(arguments.measurements) == "live";
  if (!is_live) refuse_options(line, {"repeats", "save"}, "it applies only to a live GPU");
  if (arguments.run.timing_only)
    refuse_options(line, {"same-output"}, "--timing-only computes no values to print");
  arguments.check_files({program.file(), arguments.measurements});
  ProgramComparison comparison{.measurement = is_live ? plan_live_measurement(arguments)
                                                      : read_stored_run(program, arguments),
                               .has_values = !arguments.run.timing_only};
  ProgramMeasurement& measurement = comparison.measurement;

  // The simulator goes first, so that a command that builds the program links the shared runtime.
  const ScratchFolder scratch;
  cuda::ExecOptions options = exec_options_for(measurement, arguments);
  options.program_output = scratch.path() / "output";
  const cuda::Journal journal = cuda::serve_program(
      program.executable(options.gpu.isa.target, cuda::Libraries::shims), program.words(), options);
  if (journal.refused) throw InputError("the simulator could not run the whole program");
  if (is_live) measurement = program.measure(measurement.device, measurement.state);
  if (!arguments.save.empty()) write_file(arguments.save, program_measurement_json(measurement));

  comparison.simulated = run_of(journal, read_file(options.program_output));
  comparison.gpu = options.gpu.name;
  comparison.origin = is_live ? "live" : measurement.date;
  comparison.is_estimate = std::ranges::any_of(journal.launches, &cuda::LaunchRecord::is_estimate);
  comparison.compare();
  std::vector<std::string> failures = program_failures(comparison, arguments);
  if (journal.faulted) failures.emplace_back("a kernel faulted in the simulator");
  return arguments.conclude(program_comparison_text(comparison, arguments.markdown),
                            program_comparison_json(comparison), failures);
}

}  // namespace hgemmsim
