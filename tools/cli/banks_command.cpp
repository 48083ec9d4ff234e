#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/access_text.hpp"
#include "sim/isa/source_place.hpp"
#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {
namespace {

/// A warp's access, described by an address formula on the command line.
struct FormulaArguments {
  std::string address, lanes = "1";
  int bytes_choice = 2, pitch = 0, swizzle_choice = 0;
  bool store = false;

  explicit FormulaArguments(CommandLine& line) {
    line.option("address", "EXPRESSION", "Each lane's byte address, from 'lane'", address);
    line.choice("bytes", {"1", "2", "4", "8", "16"}, "What each lane moves (default: 4)",
                bytes_choice);
    line.option("lanes", "CONDITION", "The lanes that take part (default: all)", lanes);
    line.flag("store", "It is a store, not a load", store);
    line.integer("ldmatrix", "Instead, an ldmatrix.x4 from rows that are N bytes apart", pitch, 16,
                 1 << 20);
    line.choice("swizzle", {"0", "32", "64", "128"},
                "The swizzle of those rows, as a tensor map has it", swizzle_choice);
  }

  std::string picture(const CommandLine& line, Space space, int banks, Pen pen) const {
    if (line.given("ldmatrix")) {
      refuse_options(line, {"address", "bytes", "lanes", "store", "global"},
                     "--ldmatrix describes the whole access");
    } else {
      if (!line.given("address"))
        throw InputError("give --address, --ldmatrix or a kernel; see 'hgemmsim banks --help'");
      refuse_options(line, {"swizzle"}, "it goes with --ldmatrix; in --address, write one with ^");
    }
    const analysis::AccessFormula formula{space,
                                          address,
                                          lanes,
                                          1 << bytes_choice,
                                          store,
                                          pitch,
                                          swizzle_choice == 0 ? 0 : 16 << swizzle_choice};
    const analysis::WarpAccess access = formula.access();
    const std::array<analysis::CountedAccess, 1> alone = {{{access}}};
    return analysis::access_picture(formula.name(), access,
                                    analysis::suggest_layouts(access, alone, banks), banks, pen);
  }
};

/// A warp's access, picked from a simulated launch.
struct SampleArguments {
  analysis::WarpPlace place;
  std::uint32_t source_line = 0, pc = 0;
  std::uint64_t execution = 0;

  explicit SampleArguments(CommandLine& line) {
    line.integer("line", "With INPUT: the source line to look at (default: the worst)", source_line,
                 1, INT32_MAX);
    line.integer("instruction", "Or the instruction, as 'profile' numbers them", pc, 0, INT32_MAX);
    declare_warp(line, place, "Its warp (default: the worst)");
    line.integer("execution", "Which of that warp's executions, from 0 (default: the worst)",
                 execution, 0, INT64_MAX);
  }

  std::string picture(const CommandLine& line, Session& session, const RunRequest& request,
                      Space space, Pen pen) const {
    analysis::Sampler::Choice choice{place.block};
    if (line.given("warp")) choice.warp = place.warp;
    if (line.given("execution")) choice.execution = execution;
    analysis::Sampler sampler(session.gpu(), choice);
    const Report report = analysis::run_watched(session, request, {&sampler}).report;

    std::vector<analysis::Sample> samples = sampler.samples();
    std::erase_if(samples, [&](const analysis::Sample& sample) {
      return (line.given("instruction") && sample.pc != pc) ||
             (source_line != 0 &&
              report.program.instructions[sample.pc].source.line != source_line) ||
             (space == Space::global && sample.access.space != space);
    });
    if (samples.empty())
      throw InputError(fmt::format(
          "block {} made no such access; 'hgemmsim profile' shows the lines that touch memory",
          place.block));
    const analysis::Sample sample = std::ranges::max(samples, {}, [&](const analysis::Sample& one) {
      return std::tuple(one.access.space == space,
                        one.cost.excess() * report.statistics.instructions[one.pc].executions,
                        one.cost.actual);
    });
    const Instruction& instruction = report.program.instructions[sample.pc];
    return fmt::format(
        "{}, #{}: {}\nin warp {} of block {}, execution {}\n\n{}",
        printable(place_of(report.program, sample.pc)), sample.pc, analysis::code_of(instruction),
        sample.place.warp, sample.place.block, sample.execution,
        analysis::access_picture(analysis::access_name(instruction, sample.access.space),
                                 sample.access, sampler.layouts_for(sample),
                                 session.gpu().shared.banks, pen));
  }
};

}  // namespace

ExitStatus banks_command(CommandLine& line) {
  RunArguments arguments(line, RunArguments::Input::optional);
  bool global = false;
  line.flag("global", "Show sectors of global memory, not banks of shared memory", global);
  FormulaArguments formula(line);
  SampleArguments sample(line);
  line.example("--address 'lane * 128' --bytes 16");
  line.example("--ldmatrix 128 --swizzle 128");
  line.example("--global --address 'lane * 4 + 4'");
  line.example("lessons/transpose --line 15");
  if (!line.parse()) return ExitStatus::done;

  const Space space = global ? Space::global : Space::shared;
  const Pen pen{results_in_colour()};
  if (arguments.input().empty()) {
    refuse_options(line,
                   {"line", "instruction", "block", "warp", "execution", "param", "mnk", "flag",
                    "isa", "warm"},
                   "it needs a kernel to run");
    print_result(formula.picture(line, space, arguments.gpu().shared.banks, pen));
    return ExitStatus::done;
  }
  refuse_options(line, {"address", "bytes", "lanes", "store", "ldmatrix", "swizzle"},
                 "a kernel makes its own accesses");
  print_result([&] {
    ProgressBar progress;
    Session session = arguments.session();
    return sample.picture(line, session, load_request(session, arguments, line, progress), space,
                          pen);
  }());
  return ExitStatus::done;
}

}  // namespace hgemmsim
