#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus profile_command(CommandLine& line) {
  RunArguments arguments(line);
  arguments.declare_as_written(line);
  analysis::ListingChoice choice;
  line.choice("code", {"hot", "all", "none"},
              "The instructions to list under each line (default: hot)", choice.code);
  line.integer("line", "Show only this source line, with every instruction and stall", choice.line,
               1, INT32_MAX);
  arguments.declare_fast(line, "Estimate a large launch from a sample, with an error bar");
  ReportArguments outputs(line);
  line.example("lessons/transpose");
  line.example("wmma-staged --mnk 1024 --html report.html");
  line.example("my-kernel.yaml --isa ptx --code all --check-races");
  if (!line.parse()) return ExitStatus::done;
  if (arguments.options().fast) {
    refuse_options(line, {"check-races", "html"},
                   "this needs the whole launch, and --fast runs only parts of it");
  } else {
    refuse_options(line, {"fast-budget"}, "this needs --fast");
  }

  const analysis::Profile profile = [&] {
    ProgressBar progress;
    Session session = arguments.session();
    RunRequest request = load_request(session, arguments, line, progress, outputs.files());
    request.options.timing_only = !outputs.options().check_races;
    return analysis::profile_launch(session, request, outputs.options());
  }();
  return outputs.deliver(profile, analysis::profile_text(profile, choice, {results_in_colour()}),
                         analysis::profile_json(profile));
}

}  // namespace hgemmsim
