#include "tools/cli/run_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/report/html/page.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {

RunArguments::RunArguments(CommandLine& line, Input input) {
  TimingOptions& timing = options_.timing;
  timing.threads = available_threads();

  if (input != Input::none)
    line.operand(input == Input::optional ? "[INPUT]" : "INPUT",
                 "A built-in kernel (see 'hgemmsim list'), a workload file or a trace", input_);
  line.option("gpu", "NAME|FILE", "A built-in GPU or a YAML description (default: h100)", gpu_);
  line.option("set", "KEY=VALUE", "Change one key of the GPU", settings_);
  if (input != Input::none) {
    line.option("param", "NAME=VALUE", "Change a parameter of the workload", params_);
    line.option("mnk", "M,N,K", "Short for three of those",
                [this](const std::string& sizes) { sizes_ = mnk_overrides(sizes); });
  }
  line.option("flag", "FLAG", "A further flag for nvcc, such as -DSTAGES=4", flags_);
  line.option("isa", "auto|sass|ptx",
              "The code to run (default: auto, which is SASS if it can be had for the GPU)",
              [this](const std::string& isa) { options_.isa = parse_isa_choice(isa); });
  if (input != Input::none)
    line.flag("warm", "Find the caches as an earlier launch left them (default: cold)",
              options_.warm);
  line.integer("threads", "Host threads; no result depends on it (default: all cores)",
               timing.threads, 1, kMaxHostThreads);
  line.integer("max-warp-instructions",
               fmt::format("Take a warp that issues more to be in an endless loop (default: {})",
                           with_commas(timing.max_warp_instructions)),
               timing.max_warp_instructions, 1, std::numeric_limits<std::int64_t>::max());
}

void RunArguments::declare_as_written(CommandLine& line) {
  line.flag("as-written", "Run the PTX one for one: no if-conversion, folding or reordering",
            options_.as_written);
}

void RunArguments::declare_fast(CommandLine& line, const std::string& help) {
  line.flag("fast", help, options_.fast);
  line.integer(
      "fast-budget",
      fmt::format(
          "The size of the sample that --fast takes; more is slower and more exact (default: {})",
          with_commas(options_.fast_budget)),
      options_.fast_budget, 1, std::numeric_limits<std::int64_t>::max());
}

GpuConfig RunArguments::gpu() const { return load_gpu(gpu_, settings_); }

InputChoice RunArguments::choice() const {
  InputChoice choice{input_, sizes_, flags_};
  choice.params.insert(choice.params.end(), params_.begin(), params_.end());
  return choice;
}

std::vector<std::filesystem::path> RunArguments::inputs(
    std::vector<std::filesystem::path> files) const {
  std::ranges::move(gpu_files(gpu_), std::back_inserter(files));
  return files;
}

RunOptions RunArguments::options(ProgressBar& progress) const {
  RunOptions options = options_;
  options.progress = progress.listener();
  return options;
}

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   std::vector<std::filesystem::path> inputs) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto identity = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::ranges::transform(inputs, inputs.begin(), identity);
  std::vector<fs::path> taken;
  for (const fs::path& output : outputs) {
    // Opening a pipe now would end its reader's input.
    if (output == "-" || fs::is_other(output, ignored)) continue;
    const OutputFile trial(output);
    const fs::path place = identity(output);
    if (std::ranges::count(inputs, place) > 0)
      throw InputError({output}, "this is an input of the run, and would be overwritten");
    if (std::ranges::count(taken, place) > 0)
      throw InputError({output}, "two outputs have this name");
    taken.push_back(place);
  }
}

std::vector<std::filesystem::path> page_output(const std::string& html) {
  if (html.empty()) return {};
  if (html == "-") throw InputError({"--html"}, "a page goes to a file, not to '-'");
  require_page_library();
  return {html};
}

void refuse_options(const CommandLine& line, const std::vector<std::string>& names,
                    const std::string& reason) {
  for (const std::string& name : names) {
    if (line.given(name)) throw InputError({"--" + name}, reason);
  }
}

std::vector<std::filesystem::path> input_files(const Workload& workload) {
  std::vector files = {workload.file, workload.source};
  for (const BufferSpec& buffer : workload.buffers) {
    if (buffer.init == BufferSpec::Init::file) files.push_back(buffer.file);
  }
  return files;
}

}  // namespace hgemmsim
