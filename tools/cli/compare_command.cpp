#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "sim/config/load_config.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"
#include "tools/cli/study_arguments.hpp"
#include "tools/study/difference.hpp"
#include "tools/study/study.hpp"

namespace hgemmsim {
namespace {

/// Assigns an option's values to runs A and B: one value goes to both, and two go to one each.
void deal_to_sides(const std::string& what, const std::vector<std::string>& values,
                   std::string study::Point::*field, std::array<study::Point, 2>& points) {
  if (values.size() > 2) throw InputError({what}, "there are only two sides");
  if (values.empty()) return;
  points[0].*field = values.front();
  points[1].*field = values.back();
}

study::Side simulated_side(const study::Point& point, const study::Result& result) {
  result.require_ok();
  study::Figures figures(result.report);
  std::vector<std::string> words = point.params;
  std::ranges::copy(point.flags, std::back_inserter(words));
  const std::string title = study::title_of(figures);
  return {words.empty() ? title : fmt::format("{} ({})", title, fmt::join(words, " ")),
          std::move(figures)};
}

}  // namespace

ExitStatus compare_command(CommandLine& line) {
  std::vector<std::string> inputs(1);
  std::vector<std::string> second_input;
  std::vector<std::string> gpus;
  std::vector<std::string> shapes;
  std::vector<std::string> changes;
  study::Point base;
  study::WorkerPoolOptions pool_options;
  line.operand("A",
               "A built-in kernel, a workload file, a trace, a report from 'run --json', or "
               "FILE.jsonl:N for point N of a sweep",
               inputs[0]);
  line.operands("B", "The same; by default, A again", second_input);
  line.option("gpu", "NAME|FILE", "Once for both sides, or twice for A and B (default: h100)",
              gpus);
  line.option("mnk", "M,N,K", "The shape, in the same way", shapes);
  line.option("with", "NAME=VALUE", "Change a key, a parameter, isa, caches or flags for B alone",
              changes);
  declare_point_options(line, base);
  declare_pool_options(line, pool_options);
  JsonOption json(line);
  line.example("mma-pipelined --mnk 1024 --gpu a100 --gpu h100");
  line.example("wmma wmma-staged --mnk 1024");
  line.example("wgmma --mnk 2048 --with tensor.units=2x --with shared.banks=64");
  line.example("before.json after.json");
  if (!line.parse()) return ExitStatus::done;

  std::ranges::copy(second_input, std::back_inserter(inputs));
  std::ranges::transform(shapes, shapes.begin(), study::plain_shape);
  std::array points = {base, base};
  deal_to_sides("compare", inputs, &study::Point::input, points);
  deal_to_sides("--gpu", gpus, &study::Point::gpu, points);
  deal_to_sides("--mnk", shapes, &study::Point::shape, points);
  for (const std::string& change : changes) {
    const study::Axis axis = study::parse_axis(change, "--with");
    if (axis.levels.size() != 1)
      throw InputError(axis.where, "B takes one value; see 'hgemmsim sweep'");
    for (const study::Assignment& one : axis.levels[0].assignments) study::apply(one, points[1]);
  }
  if (points[0] == points[1])
    throw InputError("A and B are the same; give a second kernel, a second --gpu or --with");
  json.check({points[0], points[1]});

  std::array sides = {study::read_saved_result(points[0].input),
                      study::read_saved_result(points[1].input)};
  if (sides[1]) refuse_options(line, {"with"}, "B is a saved result");
  if (sides[0] && sides[1])
    refuse_options(line, {"gpu", "mnk", "set", "param", "flag", "isa", "warm", "fast"},
                   "both sides are saved results");
  std::vector<study::Point> to_run;
  std::vector<GpuConfig> configs;
  for (std::size_t i = 0; i < 2; ++i) {
    if (sides[i]) continue;
    to_run.push_back(points[i]);
    configs.push_back(load_gpu(points[i].gpu, points[i].settings));
  }
  if (!line.given("threads")) pool_options.threads = std::max(1, pool_options.jobs / 2);
  const std::vector<study::Result> results = study::WorkerPool(pool_options).run(to_run);
  study::SideBySide pair{sides[0] ? *sides[0] : simulated_side(points[0], results.front()),
                         sides[1] ? *sides[1] : simulated_side(points[1], results.back())};
  if (configs.size() == 2) pair.keys = study::differing_keys(configs[0], configs[1]);
  json.deliver(pair.text(), pair.json());
  return ExitStatus::done;
}

}  // namespace hgemmsim
