#include "tools/study/sweep_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/report/report.hpp"
#include "tools/study/cost.hpp"
#include "tools/study/difference.hpp"

namespace hgemmsim::study {
namespace {

struct UsualColumn {
  std::string_view name, path;  ///< A column with an empty path is computed.
};

constexpr std::array<UsualColumn, 22> kUsualColumns = {{
    {"M", "params.M"},
    {"N", "params.N"},
    {"K", "params.K"},
    {"isa", "isa"},
    {"cycles", "cycles"},
    {"time_us", "time_us"},
    {"back_to_back_us", "back_to_back_us"},
    {"tflops", "throughput.tflops"},
    {"share_of_peak", "throughput.share_of_peak"},
    {"energy_uj", "energy.total_uj"},
    {"watts", "energy.average_watts"},
    {"registers", "launch.registers"},
    {"blocks_per_sm", "occupancy.blocks_per_sm"},
    {"waves", "launch.waves"},
    {"busiest_unit", ""},
    {"busiest_share", ""},
    {"top_stall", ""},
    {"l2_hit_rate", "memory.l2_hit_rate"},
    {"dram_gb_per_s", "memory.dram_gb_per_s"},
    {"area_mm2", "area.total_mm2"},
    {"sustained_us", "sustained.time_us"},
    {"sustained_watts", "sustained.watts"},
}};

Cell number_cell(double value) {
  if (!std::isfinite(value)) return {};
  return {value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value),
          value};
}

/// The JSON paths of every figure that a report can have.
std::vector<std::string> report_paths() {
  Report report{.operations = 1,
                .gpu = load_gpu(Point{}.gpu),
                .check = CheckResult{.inconclusive_because = "any"}};
  report.gpu.energy.idle_watts = report.statistics.back_to_back_us = 1;
  report.gpu.power.limit_watts = report.statistics.sm_clock_mhz = 1;
  report.statistics.counters.l1_hit_sectors = report.statistics.counters.l2_hit_sectors = 1;
  report.program.target = report.program.code_hash = "any";
  std::vector<std::string> paths = Figures(json_report(report)).paths();
  std::erase_if(paths, [](const std::string& path) {
    return path.starts_with("host.") || path.starts_with("counter_definitions.");
  });
  return paths;
}

/// Finds a column's value among a point's figures and its GPU's keys.
class CellSource {
 public:
  CellSource(const Point& point, const Figures& figures, const std::string& cost)
      : point_(point), figures_(figures), cost_(cost) {}

  Cell cell(const std::string& column) {
    if (column == "busiest_unit") return {figures_.busiest_unit().first};
    if (column == "busiest_share") return number_cell(figures_.busiest_unit().second);
    if (column == "top_stall") return {figures_.top_stall()};
    if (column == "cost") return number_cell(evaluate_cost(cost_, keys()));
    const auto* usual = std::ranges::find(kUsualColumns, column, &UsualColumn::name);
    const std::string_view path = usual != kUsualColumns.end() ? usual->path : column;
    if (const std::optional<double> number = figures_.number(path)) return number_cell(*number);
    if (usual != kUsualColumns.end() || !figures_.text(path).empty()) return {figures_.text(path)};
    const auto key = std::ranges::find(keys(), column, &Key::name);
    if (key == keys().end()) return {};
    const std::optional<double> number = number_in(*key);
    return number ? number_cell(*number) : Cell{value_text(*key)};
  }

 private:
  const std::vector<Key>& keys() {
    if (keys_.empty()) keys_ = keys_of(gpu_ = load_gpu(point_.gpu, point_.settings));
    return keys_;
  }

  const Point& point_;
  const Figures& figures_;
  const std::string& cost_;
  GpuConfig gpu_;
  std::vector<Key> keys_;
};

/// The axis's role: hardware if any level changes hardware, else problem if any changes the
/// problem.
Role role_of_axis(const Axis& axis) {
  Role role = Role::code;
  for (const Level& level : axis.levels) {
    for (const Assignment& assignment : level.assignments)
      if (role != Role::hardware && role_of(assignment) != Role::code) role = role_of(assignment);
  }
  return role;
}

void append_label(std::string& labels, const Axis& axis, const std::string& label) {
  if (label.empty() || (axis.levels.size() == 1 && axis.name != "kernel" && axis.name != "gpu"))
    return;
  const std::vector<Assignment>& first = axis.levels.front().assignments;
  const bool needs_name = !first.empty() && axis.name.starts_with(first[0].name) &&
                          (is_workload_param(first[0]) || axis.name.find('.') != std::string::npos);
  labels +=
      fmt::format("{}{}{}", labels.empty() ? "" : " ", needs_name ? axis.name + "=" : "", label);
}

}  // namespace

SweepTable::SweepTable(const Plan& plan) : plan_(plan) {
  const Study& study = plan.study;
  for (const UsualColumn& column : kUsualColumns) columns_.emplace_back(column.name);
  if (!study.cost.empty()) {
    GpuConfig gpu;
    evaluate_cost(study.cost, keys_of(gpu));
    columns_.emplace_back("cost");
  }
  if (study.base.check) add_column("check.verdict");
  if (study.base.fast ||
      std::ranges::any_of(plan.points, [](const PlannedPoint& one) { return one.point.fast; }))
    add_column("mode");
  for (const std::string& name : study.columns) add_column(name);

  if (!study.total.empty()) {
    add_column(study.total);
    const std::string& name = study.total;
    if (!name.ends_with("_us") && !name.ends_with("_uj") && !name.ends_with("cycles") &&
        !name.starts_with("counters."))
      throw InputError(
          {"total"},
          fmt::format("'{}' cannot be added up; times, cycles, energies and counters can", name));
    total_axis_ = std::ranges::find(study.axes, to_lower(study.total_over),
                                    [](const Axis& axis) { return to_lower(axis.name); }) -
                  study.axes.begin();
    if (total_axis_ == study.axes.size())
      throw InputError(
          {"total"},
          fmt::format("the sweep has no axis '{}' to add up; --over names one", study.total_over));
  }

  std::vector<std::string> goals = study.objectives;
  if (goals.empty()) goals = {"time_us", study.cost.empty() ? "energy_uj" : "cost"};
  if (goals.size() == 1) throw InputError({"pareto"}, "a front needs two objectives or more");
  for (const std::string& goal : goals) {
    const bool has_sense = goal.starts_with("max:") || goal.starts_with("min:");
    const bool is_rate = goal == "tflops" || goal == "share_of_peak";
    objectives_.push_back(
        {add_column(goal.substr(has_sense ? 4 : 0)), is_rate || goal.starts_with("max:")});
  }
}

std::size_t SweepTable::add_column(const std::string& name) {
  const auto found = std::ranges::find(columns_, name);
  if (found != columns_.end()) return found - columns_.begin();
  std::vector<std::string> known = report_paths();
  std::ranges::copy(columns_, std::back_inserter(known));
  GpuConfig gpu;
  for (const Key& key : keys_of(gpu)) known.push_back(key.name);
  if (name == "cost") throw InputError("there is no column 'cost' without --cost FORMULA");
  if (std::ranges::count(known, name) == 0 && !name.starts_with("params.")) {
    throw InputError(fmt::format("'{}' is no column, hardware key or path in a report{}", name,
                                 suggest(name, known)));
  }
  columns_.push_back(name);
  return columns_.size() - 1;
}

void SweepTable::fill(std::vector<Result> results) {
  const std::vector<Axis>& axes = plan_.study.axes;
  std::vector<Role> roles(axes.size());
  std::ranges::transform(axes, roles.begin(), role_of_axis);
  std::map<std::string, int> groups;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const PlannedPoint& planned = plan_.points[i];
    Row& row = rows_.emplace_back(
        Row{&planned, std::move(results[i]), std::vector<Cell>(columns_.size())});
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const std::array labels = {&row.problem, &row.hardware, &row.code};
      append_label(*labels[static_cast<int>(roles[a])], axes[a], planned.labels[a]);
    }
    if (row.hardware.empty()) row.hardware = planned.point.gpu;
    if (!row.result.ok()) continue;

    const Figures figures(row.result.report);
    row.error = figures.number("fast.error_percent").value_or(0) / 100;
    trust_notes_.insert(trust_note_of(figures));
    CellSource source(planned.point, figures, plan_.study.cost);
    for (std::size_t c = 0; c < columns_.size(); ++c) row.cells[c] = source.cell(columns_[c]);
    const std::string shape = figures.shape();
    if (row.problem.find(shape) == std::string::npos && figures.operations() > 0)
      row.problem += (row.problem.empty() ? "" : " ") + shape;
    const std::string work = fmt::format("{} {:.9g}", row.problem, figures.operations());
    row.group = groups.emplace(work, groups.size()).first->second;
  }
  const auto area = std::ranges::find(columns_, "area_mm2") - columns_.begin();
  std::set<std::string> areas;
  for (const Row& row : rows_) {
    if (row.result.ok()) areas.insert(row.cells[area].text);
  }
  if (plan_.study.objectives.empty() && plan_.study.cost.empty() && areas.size() > 1 &&
      !areas.contains(""))
    objectives_.push_back({static_cast<std::size_t>(area)});
  rank();
  find_front();
}

const Cell& SweepTable::cell(const Row& row, std::string_view column) const {
  return row.cells.at(std::ranges::find(columns_, column) - columns_.begin());
}

bool SweepTable::varies(std::string Row::*label) const {
  const auto first = std::ranges::find_if(rows_, [](const Row& row) { return row.result.ok(); });
  return std::any_of(first, rows_.end(), [&](const Row& row) {
    return row.result.ok() && row.*label != *first.*label;
  });
}

void SweepTable::rank() {
  const auto time_of = [&](const Row& row) { return cell(row, "time_us").number.value_or(0); };
  std::map<int, double> first_times;
  std::map<std::pair<int, std::string>, Row*> fastest;
  for (Row& row : rows_) {
    if (!row.result.ok()) continue;
    row.speedup = first_times.emplace(row.group, time_of(row)).first->second / time_of(row);
    Row*& holder = fastest[{row.group, row.hardware}];
    if (holder == nullptr || time_of(row) < time_of(*holder)) holder = &row;
  }
  for (const auto& [_, row] : fastest) row->best = true;
}

std::vector<Total> SweepTable::totals() const {
  const Study& study = plan_.study;
  if (study.total.empty()) return {};
  const bool compares_hardware = varies(&Row::hardware);
  const auto value_of = [&](const Row* row) { return cell(*row, study.total).number; };
  std::vector<Total> totals;
  // For each total, the row with the least value at each level of the axis.
  std::map<std::pair<std::string, std::string>, std::map<std::string, const Row*>> parts;
  for (const Row& row : rows_) {
    if (!value_of(&row)) continue;
    Total next{.first = &row};
    for (std::size_t a = 0; a < study.axes.size(); ++a) {
      const Role role = role_of_axis(study.axes[a]);
      if (a == total_axis_ || study.axes[a].levels.size() == 1 ||
          (role == Role::code && compares_hardware))
        continue;
      append_label(role == Role::problem ? next.problem : next.design, study.axes[a],
                   row.planned->labels[a]);
    }
    auto& levels = parts[{next.problem, next.design}];
    if (levels.empty()) totals.push_back(next);
    const Row*& least = levels[row.planned->labels[total_axis_]];
    if (least == nullptr || value_of(&row) < value_of(least)) least = &row;
  }
  for (Total& total : totals) {
    const auto& levels = parts.at({total.problem, total.design});
    if (levels.size() != study.axes[total_axis_].levels.size()) continue;
    // The errors of a design's estimates may all have one sign, so they add up.
    for (const auto& [label, row] : levels) {
      total.sum += value_of(row).value_or(0);
      total.error += value_of(row).value_or(0) * row->error;
    }
  }
  std::erase_if(totals, [](const Total& total) { return total.sum <= 0; });
  std::map<std::string, const Total*> firsts;
  for (Total& total : totals) {
    total.error /= total.sum;
    const Total& first = *firsts.emplace(total.problem, &total).first->second;
    total.gain = first.sum / total.sum;
    total.gain_error = &first == &total ? 0 : std::hypot(first.error, total.error);
  }
  std::ranges::stable_sort(totals, {},
                           [&](const Total& total) { return firsts.at(total.problem); });
  return totals;
}

// In sorted order a row can be dominated only by an earlier row on the Pareto front.
void SweepTable::find_front() {
  std::vector<std::pair<std::vector<double>, Row*>> scored;
  for (Row& row : rows_) {
    std::vector<double> scores;
    for (const auto& [column, maximise] : objectives_)
      if (const auto& value = row.cells[column].number)
        scores.push_back(maximise ? -*value : *value);
    if (scores.size() == objectives_.size()) scored.emplace_back(std::move(scores), &row);
  }
  // A default Pareto front must not silently leave out a GPU that has no energy model.
  const auto ran = std::ranges::count_if(rows_, [](const Row& row) { return row.result.ok(); });
  if (scored.empty() || (plan_.study.objectives.empty() && std::ssize(scored) < ran)) {
    objectives_.clear();
    return;
  }
  std::ranges::sort(scored);
  std::map<int, std::vector<std::vector<double>>> fronts;
  for (const auto& [mine, row] : scored) {
    const std::vector<double>& scores = mine;
    auto& front = fronts[row->group];
    row->pareto = std::ranges::none_of(front, [&](const std::vector<double>& other) {
      return other != scores && std::ranges::equal(other, scores, std::less_equal{});
    });
    if (row->pareto) front.push_back(scores);
  }
}

}  // namespace hgemmsim::study
