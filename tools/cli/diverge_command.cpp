#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus diverge_command(CommandLine& line) {
  enum class Models : std::uint8_t { stack, independent, both };
  RunArguments arguments(line);
  arguments.declare_as_written(line);
  analysis::WarpPlace place;
  Models models = Models::both;
  bool every_step = false;
  declare_warp(line, place, "Its warp to follow (default: 0)");
  line.choice("model", {"stack", "independent", "both"},
              "How its lanes are scheduled (default: both, in turn)", models);
  line.flag("all", "Show every step, with no loop folded", every_step);
  line.example("lessons/if-else --param ROUNDS=2");
  line.example("lessons/lock --max-warp-instructions 1000");
  if (!line.parse()) return ExitStatus::done;
  refuse_options(line, {"warm"}, "caches do not change the steps of a warp");

  std::vector<analysis::PathLog> logs;
  {
    ProgressBar progress;
    const Session session = arguments.session();
    const RunRequest request = load_request(session, arguments, line, progress);
    if (request.workload() == nullptr)
      throw InputError({arguments.input()},
                       "a trace does not hold the reconvergence stack; name its workload");
    if (models != Models::independent)
      logs.push_back(
          analysis::follow_warp(session.gpu(), request, DivergenceModel::stack, place, {}));
    if (models != Models::stack)
      logs.push_back(
          analysis::follow_warp(session.gpu(), request, DivergenceModel::independent, place, {}));
  }
  ExitStatus status = ExitStatus::done;
  const Pen pen{results_in_colour()};
  for (const analysis::PathLog& log : logs) {
    print_result(analysis::paths_text(log, every_step, pen) + "\n");
    if (log.ending == analysis::PathLog::Ending::fault) status = ExitStatus::failed;
  }
  print_result(pen(
      Ink::faint,
      analysis::paragraph("█ runs the instruction, ░ is on its path but predicated off, and · is "
                          "elsewhere. After each change comes the stack, with its top first.")));
  return status;
}

}  // namespace hgemmsim
