#include <spdlog/spdlog.h>

#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/cuda/executable.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/report/html/page.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/program_arguments.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {
namespace {

struct ExecOutputs {
  std::string reports, json, perfetto;
  bool quiet = false, summary_only = false;
};

/// Creates an output folder and tests that it is writable, before any time goes into simulation.
void prepare_folder(const std::filesystem::path& folder) {
  if (folder.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError({folder}, "cannot make this folder: " + error.message());
  const OutputFile trial(folder / "trial");
}

bool can_make_pages() {
  try {
    require_page_library();
    return true;
  } catch (const InputError& error) {
    spdlog::warn("the reports will have no pages: {}", error.what());
    return false;
  }
}

void show_report(const Report& report, const std::string& page, const ExecOutputs& outputs) {
  if (!outputs.quiet && !outputs.summary_only)
    fmt::print(stderr, "{}\n", text_report(report, false));
  if (outputs.reports.empty()) return;
  const std::string stem = std::filesystem::path(outputs.reports) / report.name;
  write_file(stem + ".txt", text_report(report, false));
  write_file(stem + ".json", json_report(report));
  if (!page.empty()) write_file(stem + ".html", page);
}

ExitStatus conclude(const cuda::Journal& journal, const cuda::ExecOptions& options,
                    const ExecOutputs& outputs) {
  if (!outputs.json.empty()) write_file(outputs.json, cuda::json_summary(journal, options.gpu));
  if (!outputs.perfetto.empty()) write_file(outputs.perfetto, cuda::stream_trace(journal));
  if (journal.processes.empty()) {
    spdlog::warn("the program made no CUDA call that reached the simulator");
  } else if (!outputs.quiet) {
    fmt::print(stderr, "{}", cuda::text_summary(journal, options.gpu));
  }
  if (journal.launches_without_values > 0 && !outputs.quiet)
    spdlog::info(
        "--timing-only skipped the values of {} of {} launches, so the program's own checks may "
        "fail",
        journal.launches_without_values, journal.launches.size());
  if (journal.chosen_launches == 0 &&
      !(options.filter.names.empty() && options.filter.numbers.empty()))
    spdlog::warn("none of the program's {} launches passes --kernel and --launch",
                 journal.launches.size());
  if (journal.exit_status != 0) return static_cast<ExitStatus>(journal.exit_status);
  if (journal.refused) return ExitStatus::bad_input;
  return journal.faulted ? ExitStatus::failed : ExitStatus::done;
}

/// The options for programs that share a GPU.
class SharingArguments {
 public:
  explicit SharingArguments(CommandLine& line) : line_(line) {
    line.choice("share", {"time-slices", "mps"},
                "Run several programs at once on the same GPU, in turns or side by side; a lone "
                "':' separates their commands",
                sharing_);
    line.integer("processes", "With --share: start so many copies of each program", copies_, 1,
                 kMaxProcesses);
    line.option("sm-cap", "PERCENT,...",
                "With --share mps: the share of the SMs that each process may use, or one for all",
                [this](const std::string& list) {
                  for (const std::string_view item : split(list, ',')) {
                    caps_.push_back(parse_real(item).value_or(0));
                    if (caps_.back() <= 0 || caps_.back() > 100)
                      throw InputError(fmt::format("'{}' is not a percentage above 0", item));
                  }
                });
  }

  bool is_given() const { return line_.given("share"); }
  cuda::Sharing sharing() const { return sharing_; }

  /// The commands among `words`, without their files.
  std::vector<cuda::SharingProgram> programs(const std::vector<std::string>& words) const {
    if (!is_given()) refuse_options(line_, {"processes"}, "this needs --share");
    if (sharing_ != cuda::Sharing::mps) refuse_options(line_, {"sm-cap"}, "this needs --share mps");
    std::vector<cuda::SharingProgram> all;
    for (auto first = words.begin();; ++first) {
      const auto end = is_given() ? std::find(first, words.end(), ":") : words.end();
      if (first == end) throw InputError("each ':' must stand between two commands");
      all.insert(all.end(), copies_, {.words = {first, end}});
      first = end;
      if (first == words.end()) break;
    }
    if (all.size() > kMaxProcesses)
      throw InputError({"--share"},
                       fmt::format("at most {} processes can share a GPU", kMaxProcesses));
    if (caps_.size() > 1 && caps_.size() != all.size())
      throw InputError({"--sm-cap"},
                       fmt::format("there are {} caps, but the number of processes is {}",
                                   caps_.size(), all.size()));
    for (std::size_t i = 0; i < all.size() && !caps_.empty(); ++i)
      all[i].sm_percent = caps_[i % caps_.size()];
    return all;
  }

 private:
  static constexpr int kMaxProcesses = 48;  ///< The limit of MPS.

  const CommandLine& line_;
  cuda::Sharing sharing_ = cuda::Sharing::time_slices;
  int copies_ = 1;
  std::vector<double> caps_;
};

}  // namespace

ExitStatus exec_command(CommandLine& line) {
  std::vector<std::string> words;
  cuda::ExecOptions options;
  ExecOutputs outputs;
  std::string capture;
  line.command("PROGRAM [ARGUMENT...]",
               "A CUDA program, a command that builds or starts one, or a .cu file with a main",
               words);
  RunArguments arguments(line, RunArguments::Input::none);
  line.integer("gpus", "Give the program so many GPUs of that kind (default: 1)", options.gpus, 1,
               cuda::kMaxGpus);
  SharingArguments sharing(line);
  line.option("kernel", "TEXT", "Report and capture only kernels with this in their name",
              options.filter.names);
  line.option("launch", "N,N-N", "The same for launches with these numbers, counted from 1",
              [&](const std::string& list) { options.filter.add_numbers(list); });
  line.flag("time-all", "Simulate each launch, even one that repeats another",
            options.time_every_launch);
  bool no_checks = false;
  line.flag("no-checks", "Do not look for hazards, such as a result that is used before its wait",
            no_checks);
  bool timing_only = false;
  line.flag("timing-only",
            "Skip the values that timing does not need; the program's results are then wrong",
            timing_only);
  arguments.declare_fast(
      line, "Estimate the time of each large launch from samples; its values stay exact");
  line.flag("summary", "Print the summary, but no report for each launch", outputs.summary_only);
  cuda::HostClock host_clock = cuda::HostClock::real;
  line.choice("host-clock", {"real", "simulated"},
              "The time that the program's own clocks read (default: real, with a warning if they "
              "time a kernel)",
              host_clock);
  line.flag("quiet", "Print no reports and no summary", outputs.quiet);
  line.also('q');
  line.option("reports", "DIR", "Write each launch's report there, as text, JSON and a page",
              outputs.reports);
  line.option("capture", "DIR", "Save each launch there as a workload, with its code and buffers",
              capture);
  line.flag("capture-only", "Save the launches, but run none; the program's results are then wrong",
            options.capture_only);
  line.option("json", "FILE", "Write the launches and the streams' timeline as JSON", outputs.json);
  line.option("perfetto", "FILE", "Write the streams as a trace that Perfetto opens",
              outputs.perfetto);
  line.example("-- ./my_program 1024");
  line.example("--host-clock simulated -- make run");
  line.example("--gpu a100 --launch 2 --capture saved -- my_program.cu");
  line.example("--share mps --sm-cap 75,25 -- ./serve : ./train");
  if (!line.parse()) return ExitStatus::done;
  if (words.empty()) throw InputError("PROGRAM is missing; see 'hgemmsim exec --help'");
  if (!arguments.options().fast) refuse_options(line, {"fast-budget"}, "this needs --fast");
  if (timing_only) refuse_options(line, {"capture"}, "--timing-only computes no values to save");
  if (capture.empty()) refuse_options(line, {"capture-only"}, "this needs --capture");

  options.gpu = arguments.gpu();
  options.settings = arguments.settings();
  options.run = arguments.options();
  options.run.timing_only = timing_only;
  options.run.checks = !no_checks && !timing_only;
  if (line.given("host-clock")) options.host_clock = host_clock;
  options.capture_folder = capture;
  show_launch_progress(options);
  options.on_report = [&](const Report& report, const std::string& page) {
    show_report(report, page, outputs);
  };
  std::vector<cuda::SharingProgram> programs = sharing.programs(words);
  const ScratchFolder scratch;
  std::map<std::string, std::filesystem::path> builds;  // For each .cu file.
  std::vector<std::filesystem::path> inputs;
  for (cuda::SharingProgram& one : programs) {
    const std::string& name = one.words[0];
    if (cuda::is_source(name))
      builds.try_emplace(name, scratch.path() / fmt::format("program{}", builds.size()));
    one.program = builds.contains(name) ? builds[name] : cuda::find_program(name);
    inputs.insert(inputs.end(), {name, one.program});
  }
  if (builds.empty()) refuse_options(line, {"flag"}, "only a .cu file is built");
  std::vector<std::filesystem::path> files;
  for (const std::string& file : {outputs.json, outputs.perfetto}) {
    if (file == "-")
      throw InputError("standard output is the program's, so '-' cannot be an output");
    if (!file.empty()) files.emplace_back(file);
  }
  prepare_folder(outputs.reports);
  prepare_folder(capture);
  options.make_pages = !outputs.reports.empty() && can_make_pages();
  check_outputs(files, arguments.inputs(inputs));
  for (const auto& [source, program] : builds)
    cuda::build_program(source, arguments.flags(), options.gpu.isa.target, program);
  return conclude(sharing.is_given()
                      ? cuda::serve_sharing_programs(programs, sharing.sharing(), options)
                      : cuda::serve_program(programs[0].program, words, options),
                  options, outputs);
}

}  // namespace hgemmsim
