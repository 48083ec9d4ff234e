#include "sim/base/platform/files.hpp"
#include "sim/streams/schedule.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

ExitStatus streams_command(CommandLine& line) {
  std::string name;
  line.operand("SCHEDULE", "A built-in schedule or a YAML file of launches and copies", name);
  RunArguments arguments(line, RunArguments::Input::none);
  std::vector<std::string> params;
  std::string json;
  int columns = 84;
  bool warm = false;
  line.option("param", "NAME=VALUE", "Change a parameter of the schedule", params);
  line.flag("warm", "Time each kernel with the caches as it leaves them (default: cold)", warm);
  line.integer("columns", "The columns to draw the time in (default: 84)", columns, 1, 10'000);
  line.option("json", "FILE|-", "Write the times as JSON too; with '-', instead of the text", json);
  line.example("lessons/schedules/overlap --param STREAMS=3");
  line.example("lessons/schedules/small-kernels --param GRAPH=1");
  if (!line.parse()) return ExitStatus::done;
  refuse_options(line, {"flag"}, "each workload has its own flags");

  const std::filesystem::path file = cuda::locate_schedule(name);
  if (!json.empty()) check_outputs({json}, arguments.inputs({file}));
  Session session = arguments.session();
  const GpuConfig& gpu = session.gpu();
  const cuda::Schedule schedule = cuda::read_schedule(file, params, gpu.sm.count);
  const cuda::ScheduleRun run = [&] {
    ProgressBar progress;
    RunOptions options = arguments.options(progress);
    options.warm = warm;
    return run_schedule(session, schedule, options);
  }();
  if (!json.empty() && json != "-") write_file(json, schedule_json(schedule, run, gpu));
  print_result(json == "-" ? schedule_json(schedule, run, gpu)
                           : schedule_text(schedule, run, gpu, columns, {results_in_colour()}));
  return ExitStatus::done;
}

}  // namespace hgemmsim
