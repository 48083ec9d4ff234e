#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <memory>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/report/html/page.hpp"
#include "tools/cli/case_arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"
#include "tools/cli/validate_arguments.hpp"
#include "validate/comparison.hpp"
#include "validate/figure_errors.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDefaultMeasurements = "h100";

/// The real GPU; null if stored measurements are to be used.
std::unique_ptr<RealGpu> open_gpu_if_wanted(const std::string& measurements) {
  if (to_lower(measurements) == "live") return std::make_unique<RealGpu>();
  if (!measurements.empty()) return nullptr;
  try {
    return std::make_unique<RealGpu>();
  } catch (const NoGpuError& error) {
    spdlog::info("using stored measurements, as {}", error.what());
    return nullptr;
  }
}

fs::path measurements_file(const ValidateArguments& arguments) {
  const auto is_name = [](const fs::path& text) {
    std::error_code ignored;
    return !text.empty() && !text.has_extension() && !text.has_parent_path() &&
           !fs::is_regular_file(text, ignored);
  };
  std::string name = arguments.measurements;
  if (name.empty()) name = is_name(arguments.gpu) ? arguments.gpu : kDefaultMeasurements;
  if (!is_name(name)) return name;
  std::vector<std::string> stored;
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(data_folder() / "validate" / "measurements", ignored)) {
    if (entry.path().extension() != ".json") continue;
    if (stored.emplace_back(entry.path().stem()) == to_lower(name)) return entry.path();
  }
  throw InputError(fmt::format("there are no stored measurements of '{}', only of: {}", name,
                               fmt::join(stored, ", ")));
}

Comparison compare_with_progress(const Measurements& measurements, const GpuConfig& gpu,
                                 RunOptions run, const fs::path& outputs_folder) {
  std::optional<ProgressBar> bar;
  StepProgress cases("case", measurements.cases.size());
  std::uint64_t started = 0;
  run.progress.notify = [&](const RunProgress& status) { bar->show(status); };
  return compare(measurements, gpu, run, outputs_folder, [&](const std::string& label) {
    bar.emplace(label);
    cases.note(started++);
  });
}

Comparison compare_with_stored(const CaseArguments& cases, const ValidateArguments& arguments) {
  const fs::path file = measurements_file(arguments);
  Measurements measurements = read_measurements(file);
  const GpuConfig gpu = config_for(measurements.device, arguments.gpu, arguments.settings);
  if (const std::vector<Case> chosen = cases.cases(measurements.device); !chosen.empty())
    measurements.cases = select_measurements(measurements, chosen);
  arguments.check_files({file});
  return compare_with_progress(measurements, gpu, arguments.run, kept_outputs_folder(file));
}

Comparison compare_with_live(const RealGpu& real, const CaseArguments& cases,
                             const ValidateArguments& arguments) {
  const GpuConfig gpu = config_for(real.info(), arguments.gpu, arguments.settings);
  const std::vector<Workload> workloads = cases.prepare(real.info());
  arguments.check_files(cases.inputs(workloads));
  const ScratchFolder outputs;
  MeasureOptions options = cases.options();
  options.cache_states = {arguments.run.warm ? CacheState::warm : CacheState::cold};
  options.outputs_folder = outputs.path();
  Comparison comparison =
      compare_with_progress(measure(real, workloads, options), gpu, arguments.run, outputs.path());
  comparison.origin = "live";
  return comparison;
}

/// The reasons, if any, for which the comparison fails.
std::vector<std::string> validation_failures(const Comparison& comparison,
                                             const ValidateArguments& arguments) {
  std::vector<std::string> failures;
  for (const CaseComparison& next : comparison.cases) {
    arguments.check_error(next.label, next.error_percent(), failures);
    if (next.bits == Bits::different)
      failures.push_back(next.label + " does not have the GPU's bits");
    if (!next.hazard.empty()) {
      failures.push_back(next.label + " has a hazard");
    } else if (next.check && !next.check->passed) {
      failures.push_back(next.label + " failed its check");
    }
  }
  arguments.check_mean_error(summarise_errors(comparison.cases).mean_percent, failures);
  return failures;
}

}  // namespace

ExitStatus validate_command(CommandLine& line) {
  CaseArguments cases(line);
  ProgramArguments program(line, cases);
  ValidateArguments arguments(line);
  line.example("--measurements h100 --max-error 30");
  line.example("my-kernel.yaml --mnk 1024x1024x1024 --measurements live");
  line.example("--max-mean-error 10 -- ./gemm 1024");
  if (!line.parse()) return ExitStatus::done;
  if (program.is_given({"html", "counters"}, {"save", "same-output"}))
    return validate_program(line, program, arguments);
  arguments.run.timing_only |= arguments.run.fast;

  const std::unique_ptr<RealGpu> real = open_gpu_if_wanted(arguments.measurements);
  if (!real) refuse_options(line, {"timer", "repeats"}, "it applies only to a live GPU");
  const Comparison comparison =
      real ? compare_with_live(*real, cases, arguments) : compare_with_stored(cases, arguments);

  if (!arguments.html.empty()) {
    write_file(arguments.html, html_page({comparison.gpu + " against " + comparison.device.name,
                                          comparison_json(comparison),
                                          {"validation.js"}}));
  }
  std::string text = comparison_text(comparison, arguments.markdown);
  if (arguments.counters) text += "\n" + figure_errors_text(comparison, arguments.markdown);
  return arguments.conclude(text, comparison_json(comparison),
                            validation_failures(comparison, arguments));
}

}  // namespace hgemmsim
