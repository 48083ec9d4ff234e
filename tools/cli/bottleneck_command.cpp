#include "tools/cli/commands.hpp"
#include "tools/cli/study_arguments.hpp"
#include "tools/study/bottleneck.hpp"

namespace hgemmsim {

ExitStatus bottleneck_command(CommandLine& line) {
  constexpr int kMaxRounds = 20;
  study::Point point;
  study::BottleneckOptions options;
  study::WorkerPoolOptions pool_options;
  std::optional<double> factor;
  line.operand("INPUT", "A built-in kernel, a workload file or a trace", point.input);
  line.option("gpu", "NAME|FILE", "A built-in GPU or a YAML description (default: h100)",
              point.gpu);
  line.option("mnk", "M,N,K", "The shape",
              [&](const std::string& sizes) { point.shape = study::plain_shape(sizes); });
  declare_point_options(line, point);
  line.option("factor", "X", "How much more of each resource to try (default: 2)", factor);
  line.integer("rounds", "Keep the winner and rank again, so many times in all (default: 1)",
               options.rounds, 1, kMaxRounds);
  line.option("resource", "NAME|KEY", "Try only this one", options.names);
  line.flag("each-key", "Try each numeric key on its own instead", options.each_key);
  declare_pool_options(line, pool_options);
  JsonOption json(line);
  line.example("wmma-staged --mnk 1024");
  line.example("wgmma --mnk 2048 --gpu what-if/double-tensor --rounds 3");
  if (!line.parse()) return ExitStatus::done;
  options.factor = factor.value_or(options.factor);
  if (options.factor <= 1) throw InputError({"--factor"}, "it must be more than 1");
  json.check({point});

  study::WorkerPool pool(pool_options);
  const std::vector<study::Round> rounds = study::find_bottlenecks(point, options, pool);
  json.deliver(study::bottleneck_text(rounds, options.factor),
               study::bottleneck_json(rounds, options.factor));
  return ExitStatus::done;
}

}  // namespace hgemmsim
