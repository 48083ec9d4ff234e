#include <spdlog/spdlog.h>

#include <limits>

#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "sim/trace/compressed_trace.hpp"
#include "sim/trace/text_trace.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {
namespace {

void convert_trace(const std::filesystem::path& input, const TraceFilter& filter,
                   const std::filesystem::path& output) {
  const std::unique_ptr<TraceFile> trace = open_trace(input);
  if (output == "-") {
    print_trace(*trace, filter, print_result);
  } else if (has_compressed_name(output)) {
    save_compressed(*trace, output);
  } else {
    save_text(*trace, filter, output);
  }
}

void record_input(const RunArguments& arguments, const TraceFilter& filter,
                  const std::filesystem::path& output) {
  Session session = arguments.session();
  const Workload workload = std::get<Workload>(session.load(arguments.choice()));
  check_outputs({output}, arguments.inputs(input_files(workload)));
  check_filter(filter, {.grid = workload.grid, .block = workload.block});

  const ScratchFolder scratch;
  const std::filesystem::path compressed =
      has_compressed_name(output) ? output : scratch.path() / "recorded.trace.zst";
  const Report report = [&] {
    ProgressBar progress;
    return session.run({workload, arguments.options(progress), compressed}).report;
  }();
  if (compressed != output) convert_trace(compressed, filter, output);

  std::error_code not_a_file;
  const std::uintmax_t bytes = std::filesystem::file_size(output, not_a_file);
  if (output == "-" || not_a_file) return;
  spdlog::info("wrote {} ({}) from a run of {} warp instructions", output.string(),
               byte_size(bytes), with_commas(report.statistics.counters.warp_instructions));
}

}  // namespace

ExitStatus trace_command(CommandLine& line) {
  RunArguments arguments(line);
  std::string output = "-";
  std::uint64_t block = 0;
  int warp = 0;
  line.option("output", "FILE",
              "Where the trace goes: compressed if the name ends in .zst, else as text (default: "
              "text on the standard output)",
              output);
  line.also('o');
  line.integer("block", "Keep only this block, counting from 0 with x fastest", block, 0,
               std::numeric_limits<std::int64_t>::max());
  line.integer("warp", "Keep only this warp of each block", warp, 0,
               std::numeric_limits<int>::max());
  line.example("mma-pipelined --mnk 512,512,512 -o gemm.trace.zst");
  line.example("gemm.trace.zst --block 0 --warp 0");
  line.example("gemm.trace.zst -o gemm.trace");
  if (!line.parse()) return ExitStatus::done;

  TraceFilter filter;
  if (line.given("block")) filter.block = block;
  if (line.given("warp")) filter.warp = warp;
  if (has_compressed_name(output))
    refuse_options(line, {"block", "warp"}, "a compressed trace holds the whole launch");
  if (is_trace_file(arguments.input())) {
    refuse_options(line,
                   {"gpu", "set", "param", "mnk", "flag", "isa", "warm", "max-warp-instructions"},
                   "the input is a trace, which is converted without running it");
    check_outputs({output}, {arguments.input()});
    convert_trace(arguments.input(), filter, output);
  } else {
    record_input(arguments, filter, output);
  }
  return ExitStatus::done;
}

}  // namespace hgemmsim
