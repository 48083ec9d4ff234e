#include "tools/cli/program_arguments.hpp"

#include <spdlog/spdlog.h>

#include "sim/base/platform/environment.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/run_arguments.hpp"
#include "validate/gpu/profiler.hpp"

namespace hgemmsim {

void show_launch_progress(cuda::ExecOptions& options) {
  // The listener owns its progress bar, so that the bar is erased when the launch ends.
  options.progress_for = [](const std::string& name) -> ProgressListener {
    return {
        [bar = std::make_shared<ProgressBar>(name)](const RunProgress& now) { bar->show(now); }};
  };
  options.on_launch = [steps = std::make_shared<StepProgress>("kernel", 0)](std::uint64_t ended) {
    if (ended > 0) steps->note(ended);
  };
}

ProgramArguments::ProgramArguments(CommandLine& line, const CaseArguments& cases)
    : line_(line), cases_(cases) {
  line.other_command("PROGRAM [ARGUMENT...]",
                     "A whole program, or a .cu file with a main, in place of workloads", words_);
  line.option("flag", "FLAG", "A further flag for nvcc, if PROGRAM is a .cu file", flags_);
}

bool ProgramArguments::is_given(std::vector<std::string> for_workloads,
                                std::vector<std::string> for_programs) const {
  if (words_.empty()) {
    for_programs.emplace_back("flag");
    refuse_options(line_, for_programs, "it applies only to a whole program, after '--'");
    return false;
  }
  for_workloads.insert(for_workloads.end(), {"mnk", "param", "cases", "timer"});
  refuse_options(line_, for_workloads, "it applies only to workloads, not to a whole program");
  if (line_.given("")) throw InputError("give either workloads, or a program after '--'");
  if (!cuda::is_source(words_[0])) refuse_options(line_, {"flag"}, "only a .cu file is built");
  return true;
}

std::filesystem::path ProgramArguments::file() const {
  return cuda::is_source(words_[0]) ? std::filesystem::path(words_[0])
                                    : cuda::find_program(words_[0]);
}

std::filesystem::path ProgramArguments::executable(const std::string& target,
                                                   cuda::Libraries libraries) const {
  if (!cuda::is_source(words_[0])) return file();
  std::filesystem::path program = build_folder_.emplace().path() / "program";
  cuda::build_program(words_[0], flags_, target, program, libraries);
  return program;
}

ProgramMeasurement ProgramArguments::measure(const DeviceInfo& device, CacheState state) const {
  std::vector<std::string> command = words_;
  const std::filesystem::path program = executable(device.target(), cuda::Libraries::toolkit);
  command[0] = program.has_parent_path() ? program : "." / program;
  const int repeats = line_.given("repeats") ? cases_.options().repeats : 1;
  spdlog::info("profiling the program on the {}, with {} caches", device.name,
               cache_state_name(state));
  std::vector<ProgramRun> runs(repeats);
  for (ProgramRun& run : runs) run = profile_program(command, state);
  return {device,  today(),         tool_version("nvcc").value_or("none"), words_, state,
          repeats, median_run(runs)};
}

}  // namespace hgemmsim
