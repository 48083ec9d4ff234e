#include <spdlog/spdlog.h>

#include "sim/base/platform/files.hpp"
#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus timeline_command(CommandLine& line) {
  constexpr Cycle kLongestWindow = Cycle{1} << 50;
  RunArguments arguments(line);
  arguments.declare_as_written(line);
  analysis::TimelineWindow window{.max_spans = 1'000'000};
  int columns = 84;
  std::string perfetto;
  int sm = 0;
  line.integer("sm", "The SM to watch (default: the one that runs block 0)", sm, 0, INT32_MAX);
  line.integer("from", "The first cycle, counted after the launch overhead (default: 0)",
               window.from, 0, kLongestWindow);
  line.integer("cycles", "How many to show (default: all, until a million events)", window.cycles,
               1, kLongestWindow);
  line.integer("columns", "The most columns to draw them in (default: 84)", columns, 1, 10'000);
  line.option("perfetto", "FILE", "Write the window as a trace for ui.perfetto.dev too", perfetto);
  line.example("double-buffered --mnk 256 --from 4000 --cycles 3000");
  line.example("warp-specialised --mnk 512 --perfetto timeline.json");
  if (!line.parse()) return ExitStatus::done;
  if (line.given("sm")) window.sm = sm;
  if (perfetto == "-") throw InputError({"--perfetto"}, "a trace goes to a file, not to '-'");

  analysis::Timeline timeline;
  Report report;
  {
    ProgressBar progress;
    Session session = arguments.session();
    RunRequest request =
        load_request(session, arguments, line, progress,
                     perfetto.empty() ? std::vector<std::filesystem::path>{}
                                      : std::vector<std::filesystem::path>{perfetto});
    analysis::TimelineRecorder recorder(session.gpu(), request.options.timing, window);
    report = analysis::run_watched(session, request, {&recorder}).report;
    timeline = recorder.finish();
  }
  if (timeline.until < std::min(timeline.end, window.from + window.cycles))
    spdlog::info("the window is full at cycle {}; --from shows what follows", timeline.until);
  if (!perfetto.empty()) write_file(perfetto, analysis::perfetto_trace(timeline, report));
  const Pen pen{results_in_colour()};
  print_result(report_title(report, pen.colour) + "\n" +
               analysis::timeline_text(timeline, columns, pen));
  return ExitStatus::done;
}

}  // namespace hgemmsim
