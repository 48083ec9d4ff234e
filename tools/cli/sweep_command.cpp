#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"
#include "tools/cli/study_arguments.hpp"
#include "tools/study/journal.hpp"
#include "tools/study/sweep_table.hpp"

namespace hgemmsim {
namespace {

/// The command-line options that extend or override a study file.
class StudyFlags {
 public:
  explicit StudyFlags(CommandLine& line) : line_(line) {
    constexpr auto kMax = std::numeric_limits<std::int64_t>::max();
    line.operands("INPUT", "A study file; or a built-in kernel, a workload file or a trace",
                  inputs_);
    line.option(
        "vary", "NAME=A,B,C",
        "An axis: a hardware key, a parameter, or kernel, shape, gpu, isa, caches or flags. "
        "A value may be a factor (2x) or a range (1..4, 8..32+8, 16..256*2)",
        axes_);
    line.option("gpu", "NAME|FILE", "A GPU to start from (default: h100)", gpus_);
    line.option("mnk", "M,N,K", "A shape", shapes_);
    line.option("shapes", "FILE", "A CSV file of shapes", shape_list_);
    declare_point_options(line, given_.base);
    line.flag("check", "Compute and check each product too (default: timing only)",
              given_.base.check);
    line.integer("sample", "Run so many points of the grid, drawn at random", given_.sample, 1,
                 kMax);
    line.integer("seed", "Of that draw (default: 1)", given_.seed, 0, kMax);
    line.option("cost", "FORMULA", "A column such as 'sm.count * 3 + l2.size / 1e6'", given_.cost);
    line.option("pareto", "A,B", "The front's objectives (default: time_us, and cost or energy_uj)",
                [this](const std::string& names) {
                  for (const std::string_view name : split(names, ','))
                    given_.objectives.emplace_back(name);
                });
    line.option("max-area", "MM2|1.1x",
                "Refuse larger designs, and grow each key whose value is 'fit' up to it",
                given_.max_area);
    line.option("total", "COLUMN",
                "Add this column up over the shapes, and compare the designs by it", given_.total);
    line.option("over", "AXIS", "The axis that --total adds up (default: shape)",
                given_.total_over);
    line.option("column", "NAME", "A further column: a hardware key, or a path in the JSON report",
                given_.columns);
  }

  study::Study study() const {
    std::vector<std::string> kernels = inputs_;
    study::Study study;
    if (!kernels.empty() && study::is_study_file(kernels[0])) {
      study = study::read_study(kernels[0]);
      kernels.erase(kernels.begin());
    }
    if (!kernels.empty()) study.vary(study::make_axis("kernel", kernels, {"INPUT"}));
    add_shapes(study);
    if (!gpus_.empty()) study.vary(study::make_axis("gpu", gpus_, {"--gpu"}));
    std::vector<std::string> varied;
    for (const auto& [name, given] :
         {std::pair{"gpu", "gpu"}, {"shape", "mnk"}, {"shape", "shapes"}})
      if (line_.given(given)) varied.emplace_back(name);
    if (!kernels.empty()) varied.emplace_back("kernel");
    for (const std::string& text : axes_) {
      study::Axis axis = study::parse_axis(text, "--vary");
      if (std::ranges::count(varied, axis.name) != 0)
        throw InputError(axis.where, fmt::format("{} is given twice", axis.name));
      varied.push_back(axis.name);
      study.vary(std::move(axis));
    }
    add_settings(study);
    return study;
  }

 private:
  void add_shapes(study::Study& study) const {
    study::Axis shapes{"shape"};
    if (!shapes_.empty()) shapes = study::make_axis("shape", shapes_, {"--mnk"});
    if (!shape_list_.empty()) {
      std::ranges::move(study::read_shape_list(shape_list_).levels,
                        std::back_inserter(shapes.levels));
      study.files.emplace_back(shape_list_);
    }
    if (!shapes.levels.empty()) study.vary(std::move(shapes));
  }

  void add_settings(study::Study& study) const {
    for (const auto list : {&study::Point::settings, &study::Point::params, &study::Point::flags})
      std::ranges::copy(given_.base.*list, std::back_inserter(study.base.*list));
    std::ranges::copy(given_.columns, std::back_inserter(study.columns));
    study.base.warm |= given_.base.warm;
    study.base.check |= given_.base.check;
    study.base.fast |= given_.base.fast;
    if (study.base.fast && study.base.check)
      throw InputError({"--fast"}, "an estimate computes no product for --check");
    if (line_.given("isa")) study.base.isa = given_.base.isa;
    if (line_.given("sample")) study.sample = given_.sample;
    if (line_.given("seed")) study.seed = given_.seed;
    if (line_.given("cost")) study.cost = given_.cost;
    if (line_.given("max-area")) study.max_area = given_.max_area;
    if (line_.given("total")) study.total = given_.total;
    if (line_.given("over")) study.total_over = given_.total_over;
    if (line_.given("pareto")) study.objectives = given_.objectives;
  }

  const CommandLine& line_;
  std::vector<std::string> inputs_, axes_, gpus_, shapes_;
  std::string shape_list_;
  study::Study given_;
};

struct SweepOutputs {
  std::string csv, json_lines, html, svg;

  std::vector<std::filesystem::path> all() const {
    std::vector<std::filesystem::path> files = {json_lines, csv, html, svg};
    std::erase(files, "");
    return files;
  }

  /// The journal's path, beside the first output that is a regular file. Empty if there is none.
  std::filesystem::path journal() const {
    for (const std::filesystem::path& file : all())
      if (std::error_code ignored; file != "-" && !is_other(file, ignored))
        return file.string() + ".journal";
    return {};
  }

  void write(const study::SweepTable& table) const {
    const auto deliver = [&](const std::string& file,
                             std::string (study::SweepTable::*form)() const) {
      if (file == "-") print_result((table.*form)());
      if (file != "-" && !file.empty()) write_file(file, (table.*form)());
    };
    deliver(json_lines, &study::SweepTable::json_lines);
    deliver(csv, &study::SweepTable::csv);
    deliver(svg, &study::SweepTable::svg);
    deliver(html, &study::SweepTable::html);
    if (std::ranges::count(all(), "-") == 0) print_result(table.summary());
  }
};

/// Runs the points that have no result in `known`.
std::vector<study::Result> run_points(const study::Plan& plan,
                                      std::map<std::string, study::Result> known,
                                      study::WorkerPool& pool, study::Journal* journal) {
  std::vector<study::Point> points;
  std::vector<std::string> ids;
  std::size_t resumed = 0;
  std::set<std::string> listed;
  for (const study::PlannedPoint& planned : plan.points) {
    if (!planned.refusal.empty()) {
      known[planned.id] = {study::Status::refused, planned.refusal};
      continue;
    }
    resumed += known.count(planned.id);
    if (known.contains(planned.id) || !listed.insert(planned.id).second) continue;
    points.push_back(planned.point);
    ids.push_back(planned.id);
  }
  if (resumed > 0)
    spdlog::info("{} of {} points were finished before", resumed, plan.points.size());

  const Stopwatch start;
  double cpu_seconds = 0;
  std::size_t replayed = 0;
  pool.run(points, [&](std::size_t index, study::Result result) {
    if (journal != nullptr && result.ok()) journal->add(ids[index], result);
    cpu_seconds += result.cpu_seconds;
    replayed += result.replayed ? 1 : 0;
    known[ids[index]] = std::move(result);
  });
  spdlog::info("ran {} ({} from traces) on {} in {:.1f} s, and {:.1f} s of processor time",
               counted(points.size(), "point"), replayed, counted(pool.workers(), "worker"),
               start.seconds(), cpu_seconds);

  std::vector<study::Result> results;
  results.reserve(plan.points.size());
  for (const study::PlannedPoint& planned : plan.points) results.push_back(known.at(planned.id));
  return results;
}

/// A refused point does not fail the sweep: most grids have corners that cannot be built.
ExitStatus status_of(const std::vector<study::Row>& rows) {
  const auto count = [&](study::Status status) {
    return std::ranges::count(rows, status,
                              [](const study::Row& row) { return row.result.status; });
  };
  const auto refused = count(study::Status::refused);
  const auto failed = std::ssize(rows) - count(study::Status::ok);
  if (failed > 0) spdlog::warn("{} of {} points failed; their rows say why", failed, rows.size());
  const auto doubtful = std::ranges::count_if(rows, [](const study::Row& row) {
    return row.result.ok() &&
           study::Figures(row.result.report).text("check.verdict") == "inconclusive";
  });
  if (doubtful > 0) {
    spdlog::warn("the check is inconclusive for {} of {} points; --column check.reason says why",
                 doubtful, rows.size());
  }
  if (refused == std::ssize(rows)) return ExitStatus::bad_input;
  return failed > refused ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace

ExitStatus sweep_command(CommandLine& line) {
  StudyFlags flags(line);
  SweepOutputs outputs;
  study::WorkerPoolOptions pool_options;
  bool fresh = false;
  bool dry_run = false;
  std::string task;
  line.option("csv", "FILE|-", "Write a row for each point", outputs.csv);
  line.option("jsonl", "FILE|-", "The same as JSON Lines, with each whole report",
              outputs.json_lines);
  line.option("html", "FILE", "Write a page with plots", outputs.html);
  line.option("svg", "FILE", "Write the chart of --total, for a paper", outputs.svg);
  line.flag("fresh", "Run every point, even those that an earlier sweep finished", fresh);
  line.flag("dry-run", "Print each point's command, and run nothing", dry_run);
  declare_pool_options(line, pool_options);
  line.option("task", "JSON", "How a sweep starts its own workers", task);
  line.example("wgmma --mnk 1024 --vary tensor.units=1,2 --vary shared.banks=32,64 --csv rows.csv");
  line.example(
      "wmma-staged mma-pipelined --gpu a100 --gpu h100 --shapes shapes.csv --html plots.html");
  line.example("configs/what-if/studies/tile-sizes.yaml --jsonl rows.jsonl");
  if (!line.parse()) return ExitStatus::done;
  if (!task.empty()) {
    const study::Task given = study::parse_task(task);
    ProgressBar progress(given.point.command(), false);
    print_result(
        study::serve_task(given, given.shows_progress ? progress.listener() : ProgressListener{}));
    return ExitStatus::done;
  }
  if (std::ranges::count(outputs.all(), "-") > 1) throw InputError("only one output can go to '-'");

  study::WorkerPool pool(pool_options, study::join_ranks());
  if (!pool.leads()) {
    pool.serve();
    return ExitStatus::done;
  }
  const study::Plan plan = study::make_plan(flags.study());
  study::SweepTable table(plan);
  if (plan.study.total.empty()) refuse_options(line, {"svg", "over"}, "this needs --total");
  if (dry_run) {
    for (const study::PlannedPoint& planned : plan.points)
      print_result((planned.refusal.empty() ? "" : "# Refused: ") + planned.point.command() + "\n");
    return ExitStatus::done;
  }
  page_output(outputs.html);
  check_outputs(outputs.all(), plan.inputs);

  std::unique_ptr<study::Journal> journal;
  if (!outputs.journal().empty()) journal = std::make_unique<study::Journal>(outputs.journal());
  std::map<std::string, study::Result> known;
  if (!fresh) {
    known = study::read_finished_points(outputs.journal());
    known.merge(study::read_finished_points(outputs.json_lines));
  }
  table.fill(run_points(plan, std::move(known), pool, journal.get()));
  outputs.write(table);
  if (journal != nullptr) journal->remove();
  return status_of(table.rows());
}

}  // namespace hgemmsim
