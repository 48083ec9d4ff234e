#include "tools/cli/study_arguments.hpp"

#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {

void declare_point_options(CommandLine& line, study::Point& point) {
  line.option("set", "KEY=VALUE", "Change one key of the GPU, in every run", point.settings);
  line.option("param", "NAME=VALUE", "Change a parameter of the workload", point.params);
  line.option("flag", "FLAG", "A further flag for nvcc", point.flags);
  line.option("isa", "auto|sass|ptx", "The code to run (default: auto)",
              [&](const std::string& isa) {
                parse_isa_choice(isa);
                point.isa = to_lower(trim(isa));
              });
  line.flag("warm", "Find the caches as an earlier launch left them (default: cold)", point.warm);
  line.flag("fast", "Estimate each large launch from samples, as 'run --fast' does", point.fast);
}

void declare_pool_options(CommandLine& line, study::WorkerPoolOptions& options) {
  constexpr int kMax = 1024;
  options.jobs = available_threads();
  line.integer("jobs", "Runs at a time; no result depends on it (default: all cores)", options.jobs,
               1, kMax);
  line.also('j');
  line.integer("threads", "Host threads for each run (default: 1)", options.threads, 1, kMax);
  line.option("timeout", "SECONDS", "Give up a run that takes longer",
              [&](const std::string& text) {
                options.timeout_seconds = parse_real(text).value_or(0);
                if (options.timeout_seconds <= 0)
                  throw InputError("'" + text + "' is not a number above 0");
              });
}

JsonOption::JsonOption(CommandLine& line) {
  line.option("json", "FILE|-", "Write JSON too; with '-', print it instead of the text", file_);
}

void JsonOption::check(const std::vector<study::Point>& points) const {
  if (file_.empty()) return;
  for (const study::Point& point : points) {
    check_outputs({file_}, {point.input});
    check_outputs({file_}, gpu_files(point.gpu));
  }
}

void JsonOption::deliver(const std::string& text, const std::string& json) const {
  if (!file_.empty() && file_ != "-") write_file(file_, json);
  print_result(file_ == "-" ? json : text);
}

}  // namespace hgemmsim
