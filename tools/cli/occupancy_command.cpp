#include "sim/analysis/occupancy_text.hpp"
#include "sim/driver/read_module.hpp"
#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus occupancy_command(CommandLine& line) {
  RunArguments arguments(line, RunArguments::Input::optional);
  analysis::BlockNeeds needs{.threads = 256, .registers = 32};
  line.integer("block-threads", "Threads in a block (default: INPUT's, or 256)", needs.threads, 1,
               INT32_MAX);
  line.integer("registers", "Registers of a thread (default: INPUT's, or 32)", needs.registers, 1,
               255);
  line.integer("shared", "Bytes of shared memory in a block (default: INPUT's, or 0)",
               needs.shared_bytes, 0, INT32_MAX);
  line.integer("barriers", "Named barriers that a block uses (default: INPUT's, or 1)",
               needs.barriers, 0, kBlockBarriers);
  line.example("mma-pipelined --gpu a100");
  line.example("--block-threads 256 --registers 72 --shared 49152");
  if (!line.parse()) return ExitStatus::done;
  refuse_options(line, {"warm", "max-warp-instructions"}, "nothing is run");
  refuse_options(line, {"threads"}, "nothing is run; a block's size is --block-threads");

  if (arguments.input().empty()) {
    refuse_options(line, {"param", "mnk", "flag", "isa"}, "it needs a kernel");
  } else {
    ProgressBar progress;
    const Session session = arguments.session();
    const RunRequest request = load_request(session, arguments, line, progress);
    const Workload* workload = request.workload();
    if (workload == nullptr)
      throw InputError({arguments.input()}, "name a workload; 'run' gives a trace's occupancy");
    const analysis::BlockNeeds own =
        analysis::needs_of(load_program(*workload, session.gpu(), request.options.isa),
                           workload->block.count(), workload->shared_bytes);
    if (!line.given("block-threads")) needs.threads = own.threads;
    if (!line.given("registers")) needs.registers = own.registers;
    if (!line.given("barriers")) needs.barriers = own.barriers;
    if (!line.given("shared")) needs.shared_bytes = own.shared_bytes;
    needs.keeps_allocation_permit = own.keeps_allocation_permit;
  }
  print_result(analysis::occupancy_text(arguments.gpu(), needs, {results_in_colour()}));
  return ExitStatus::done;
}

}  // namespace hgemmsim
