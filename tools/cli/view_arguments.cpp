#include "tools/cli/view_arguments.hpp"

#include <spdlog/spdlog.h>

#include "sim/base/platform/files.hpp"
#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

RunRequest load_request(const Session& session, const RunArguments& arguments,
                        const CommandLine& line, ProgressBar& progress,
                        const std::vector<std::filesystem::path>& outputs) {
  if (is_trace_file(arguments.input())) {
    refuse_options(line, {"param", "mnk", "isa", "flag", "dump", "check-races"},
                   "a trace has its own code and sizes, and no values");
    refuse_options(line, {"fast"}, "a trace can only be replayed whole");
  }
  RunRequest request{session.load(arguments.choice()), arguments.options(progress)};
  request.options.timing_only = true;
  check_outputs(outputs, arguments.inputs(request.workload() != nullptr
                                              ? input_files(*request.workload())
                                              : std::vector{request.trace()->file}));
  return request;
}

ReportArguments::ReportArguments(CommandLine& line) {
  line.flag("check-races", "Also look for races, missing proxy fences and early use of mbarriers",
            check_races_);
  line.option("json", "FILE|-",
              "Write the report as JSON too; with '-', print it instead of the text", json_);
  line.option("html", "FILE", "Write a web page that explains the launch", html_);
}

std::vector<std::filesystem::path> ReportArguments::files() const {
  std::vector<std::filesystem::path> files = page_output(html_);
  if (!json_.empty()) files.emplace_back(json_);
  return files;
}

ExitStatus ReportArguments::deliver(const analysis::Profile& profile, const std::string& text,
                                    const std::string& json) const {
  const Report& report = profile.run.report;
  if (!html_.empty()) write_file(html_, analysis::profile_page(profile));
  if (json_ == "-") {
    print_result(json);
  } else {
    if (!json_.empty()) write_file(json_, json);
    print_result(text + hazards_text(report, results_in_colour()));
  }
  const bool is_wrong = report.check && !report.check->passed;
  if (is_wrong && !report.check->undefined)
    spdlog::error("the result failed its check: {}", report.check->summary());
  if (report.check && report.check->inconclusive())
    spdlog::warn("the check of the result is {}", report.check->summary());
  if (report.has_hazards()) spdlog::error("{}", hazards_summary(report));
  return is_wrong || report.has_hazards() ? ExitStatus::failed : ExitStatus::done;
}

void declare_warp(CommandLine& line, analysis::WarpPlace& place, const std::string& warp_help) {
  line.integer("block", "The block to look at, by its linear index (default: 0)", place.block, 0,
               INT64_MAX);
  line.integer("warp", warp_help, place.warp, 0, INT32_MAX);
}

}  // namespace hgemmsim
