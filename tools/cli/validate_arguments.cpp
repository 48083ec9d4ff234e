#include "tools/cli/validate_arguments.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "sim/config/gpu_files.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

ValidateArguments::ValidateArguments(CommandLine& line) {
  run.timing.threads = available_threads();
  line.option("measurements", "NAME|FILE|live",
              "What to compare with, such as h200-held-out (default: this machine's GPU, or else "
              "the stored h100)",
              measurements);
  line.option("gpu", "NAME|FILE", "The GPU to simulate (default: the one that was measured)", gpu);
  line.option("set", "KEY=VALUE", "Change one key of it", settings);
  line.option("isa", "auto|sass|ptx", "The code to simulate (default: auto)",
              [this](const std::string& isa) { run.isa = parse_isa_choice(isa); });
  line.flag("warm", "Compare launches with warm caches (default: cold)", run.warm);
  line.flag("timing-only", "Compare no bits, and save the time of computing them", run.timing_only);
  line.flag("fast",
            "Estimate each large launch from a sample. For workloads, it implies --timing-only",
            run.fast);
  line.integer("threads", "Host threads (default: all cores)", run.timing.threads, 1, 1024);
  line.option("max-error", "PERCENT", "Exit with 1 if any case is off by more", max_error);
  line.option("max-mean-error", "PERCENT", "Exit with 1 if the mean error is larger",
              max_mean_error);
  line.flag("counters", "Print the errors of times, counters and stall reasons too", counters);
  line.flag("markdown", "Print the table as Markdown", markdown);
  line.option("json", "FILE|-", "Write the comparison as JSON too; with '-', instead of the table",
              json);
  line.option("html", "FILE", "Write it as a web page too", html);
  line.option("save", "FILE", "Store PROGRAM's run on the GPU, for --measurements", save);
  line.flag("same-output", "Exit with 1 if PROGRAM prints anything else than on the GPU",
            same_output);
}

void ValidateArguments::check_files(std::vector<std::filesystem::path> inputs) const {
  std::vector<std::filesystem::path> outputs = page_output(html);
  if (!json.empty()) outputs.emplace_back(json);
  if (save == "-") throw InputError({"--save"}, "the run goes to a file, not to '-'");
  if (!save.empty()) outputs.emplace_back(save);
  std::ranges::move(gpu_files(gpu), std::back_inserter(inputs));
  check_outputs(outputs, std::move(inputs));
}

void ValidateArguments::check_error(const std::string& label, double error,
                                    std::vector<std::string>& failures) const {
  if (max_error && std::abs(error) > *max_error) {
    failures.push_back(
        fmt::format("{} is off by {:+.1f}%, over the limit of {}%", label, error, *max_error));
  }
}

void ValidateArguments::check_mean_error(double mean, std::vector<std::string>& failures) const {
  if (max_mean_error && mean > *max_mean_error) {
    failures.push_back(
        fmt::format("the mean error is {:.1f}%, over the limit of {}%", mean, *max_mean_error));
  }
}

ExitStatus ValidateArguments::conclude(const std::string& text, const std::string& json_text,
                                       const std::vector<std::string>& failures) const {
  if (!json.empty() && json != "-") write_file(json, json_text);
  print_result(json == "-" ? json_text : text);
  for (const std::string& failure : failures) spdlog::error("{}", failure);
  return failures.empty() ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace hgemmsim
