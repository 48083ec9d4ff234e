#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {
namespace {

analysis::Profile simulate(const RunArguments& arguments, const CommandLine& line, bool timing_only,
                           bool checks, const ReportArguments& outputs,
                           const std::vector<std::string>& dump_options) {
  ProgressBar progress;
  std::vector<std::filesystem::path> files = outputs.files();
  Session session = arguments.session();
  RunRequest request = load_request(session, arguments, line, progress, files);
  request.options.timing_only = timing_only;
  request.options.checks = checks;
  std::vector<DumpRequest> dumps;
  if (const Workload* workload = request.workload()) {
    for (const std::string& text : dump_options) {
      dumps.push_back(parse_dump_request(*workload, text));
      if (dumps.back().file == "-")
        throw InputError({"--dump"}, "a buffer goes to a file, not to '-'");
      files.push_back(dumps.back().file);
    }
    check_outputs(files, arguments.inputs(input_files(*workload)));
  }

  const analysis::ProfileOptions wanted = outputs.options();
  analysis::Profile profile = wanted.check_races || wanted.for_page
                                  ? analysis::profile_launch(session, request, wanted)
                                  : analysis::Profile{session.run(request)};
  Report& report = profile.run.report;
  if (checks && !wanted.check_races && report.check && !report.check->passed &&
      !report.has_hazards())
    analysis::explain_wrong_result(session, request, report);
  fmt::print(stderr, "{}", profile.run.printed);
  for (const DumpRequest& dump : dumps) profile.run.buffers[dump.buffer].dump(dump.file);
  return profile;
}

}  // namespace

ExitStatus run_command(CommandLine& line) {
  RunArguments arguments(line);
  arguments.declare_as_written(line);
  bool timing_only = false;
  std::vector<std::string> dumps;
  line.flag("timing-only", "Skip the values that timing does not need; the cycles are the same",
            timing_only);
  bool no_checks = false;
  line.flag("no-checks", "Do not look for hazards, such as a read of memory that nothing wrote",
            no_checks);
  arguments.declare_fast(line,
                         "Estimate a large launch from a sample, with an error bar; timing only");
  ReportArguments outputs(line);
  line.option("dump", "BUFFER=FILE", "Save a buffer after the launch, as .npy or as raw bytes",
              dumps);
  line.example("mma-pipelined --mnk 1024,1024,1024");
  line.example("mma-pipelined --gpu a100 --set l2.size=20MiB --timing-only");
  line.example("persistent --mnk 32768 --fast");
  line.example("my-kernel.yaml --dump C=c.npy --json report.json");
  if (!line.parse()) return ExitStatus::done;
  const bool fast = arguments.options().fast;
  if (fast) {
    refuse_options(line, {"dump", "check-races", "html"},
                   "this needs the whole launch, and --fast runs only parts of it");
  } else {
    refuse_options(line, {"fast-budget"}, "this needs --fast");
  }
  if (timing_only) {
    refuse_options(line, {"dump"}, "--timing-only computes no values to save");
    refuse_options(line, {"check-races"}, "--timing-only skips accesses that it must see");
  }

  const analysis::Profile profile =
      simulate(arguments, line, timing_only || fast, !no_checks, outputs, dumps);
  return outputs.deliver(profile, text_report(profile.run.report, results_in_colour()),
                         json_report(profile.run.report));
}

}  // namespace hgemmsim
