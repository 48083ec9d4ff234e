#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus profile_command(CommandLine& line) {
  RunArguments arguments(line);
  views::ListingChoice choice;
  line.choice("code", {"hot", "all", "none"},
              "The instructions to list under each line (default: hot)", choice.code);
  line.integer("line", "Show only this source line, with every instruction and stall", choice.line,
               1, INT32_MAX);
  ReportArguments outputs(line);
  line.example("lessons/transpose");
  line.example("wmma-staged --mnk 1024 --html report.html");
  line.example("my-kernel.yaml --isa ptx --code all --check-races");
  if (!line.parse()) return ExitStatus::done;

  const views::Profile profile = [&] {
    ProgressBar progress;
    views::Subject subject = load_subject(arguments, line, progress, outputs.files());
    subject.options.timing_only = !outputs.options().check_races;
    return views::profile_subject(subject, outputs.options());
  }();
  return outputs.deliver(profile, views::profile_text(profile, choice, {results_in_colour()}),
                         views::profile_json(profile));
}

}  // namespace hgemmsim
