#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/report/html/page.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/cli/case_arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"
#include "validate/comparison.hpp"
#include "validate/figure_errors.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDefaultMeasurements = "h100";

struct ValidateArguments {
  std::string measurements, gpu, json, html;
  std::vector<std::string> settings;
  RunOptions run;
  bool markdown = false, counters = false;
  std::optional<double> max_error, max_mean_error;

  explicit ValidateArguments(CommandLine& line) {
    run.timing.threads = available_threads();
    line.option("measurements", "NAME|FILE|live",
                "What to compare with, such as h200-held-out (default: this machine's GPU, or else "
                "the stored h100)",
                measurements);
    line.option("gpu", "NAME|FILE", "The GPU to simulate (default: the one that was measured)",
                gpu);
    line.option("set", "KEY=VALUE", "Change one key of it", settings);
    line.option("isa", "auto|sass|ptx", "The code to simulate (default: auto)",
                [this](const std::string& isa) { run.isa = parse_isa_choice(isa); });
    line.flag("warm", "Compare launches with warm caches (default: cold)", run.warm);
    line.flag("timing-only", "Compare no bits, and save the time of computing them",
              run.timing_only);
    line.flag("fast", "Estimate each large launch from a sample. Implies --timing-only", run.fast);
    line.integer("threads", "Host threads (default: all cores)", run.timing.threads, 1, 1024);
    line.option("max-error", "PERCENT", "Exit with 1 if any case is off by more", max_error);
    line.option("max-mean-error", "PERCENT", "Exit with 1 if the mean error is larger",
                max_mean_error);
    line.flag("counters", "Print the errors of times, counters and stall reasons too", counters);
    line.flag("markdown", "Print the table as Markdown", markdown);
    line.option("json", "FILE|-",
                "Write the comparison as JSON too; with '-', instead of the table", json);
    line.option("html", "FILE", "Write it as a web page too", html);
  }

  void check_files(std::vector<fs::path> inputs) const {
    std::vector<fs::path> outputs = page_output(html);
    if (!json.empty()) outputs.emplace_back(json);
    std::ranges::move(gpu_files(gpu), std::back_inserter(inputs));
    check_outputs(outputs, std::move(inputs));
  }
};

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
  if (const std::vector<Case> chosen = cases.cases(); !chosen.empty())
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
    if (arguments.max_error && std::abs(next.error_percent()) > *arguments.max_error) {
      failures.push_back(fmt::format("{} is off by {:+.1f}%, over the limit of {}%", next.label,
                                     next.error_percent(), *arguments.max_error));
    }
    if (next.bits == Bits::different)
      failures.push_back(next.label + " does not have the GPU's bits");
    if (!next.hazard.empty()) {
      failures.push_back(next.label + " has a hazard");
    } else if (next.check && !next.check->passed) {
      failures.push_back(next.label + " failed its check");
    }
  }
  const double mean = summarise_errors(comparison.cases).mean_percent;
  if (arguments.max_mean_error && mean > *arguments.max_mean_error) {
    failures.push_back(fmt::format("the mean error is {:.1f}%, over the limit of {}%", mean,
                                   *arguments.max_mean_error));
  }
  return failures;
}

}  // namespace

ExitStatus validate_command(CommandLine& line) {
  CaseArguments cases(line);
  ValidateArguments arguments(line);
  line.example("--measurements h100 --max-error 30");
  line.example("my-kernel.yaml --mnk 1024x1024x1024 --measurements live");
  if (!line.parse()) return ExitStatus::done;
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
  if (arguments.json == "-") {
    print_result(comparison_json(comparison));
  } else {
    if (!arguments.json.empty()) write_file(arguments.json, comparison_json(comparison));
    print_result(comparison_text(comparison, arguments.markdown));
    if (arguments.counters) print_result("\n" + figure_errors_text(comparison, arguments.markdown));
  }
  const std::vector<std::string> failures = validation_failures(comparison, arguments);
  for (const std::string& failure : failures) spdlog::error("{}", failure);
  return failures.empty() ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace hgemmsim
