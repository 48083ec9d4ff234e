#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/study/plan.hpp"
#include "tools/study/result.hpp"

namespace hgemmsim::study {

struct Cell {
  std::string text;  ///< Empty if the figure is absent.
  std::optional<double> number;
};

struct Row {
  const PlannedPoint* planned = nullptr;
  Result result;
  std::vector<Cell> cells;  ///< One for each column.
  /// The row's axis labels, by role. `problem` names the shape even if no axis does.
  std::string problem, hardware, code;
  int group = -1;       ///< Shared by rows that compute the same thing; -1 for a failed row.
  double error = 0;     ///< The relative error bar of an estimate.
  double speedup = 0;   ///< Relative to the first row of its group.
  bool best = false;    ///< No other code is faster for its problem on its hardware.
  bool pareto = false;  ///< No row of its group is as good in every objective and better in one.
};

struct Objective {
  std::size_t column = 0;
  bool maximise = false;
};

/// The sum of one column along one axis, for one combination of the other axes.
struct Total {
  std::string problem, design;  ///< The labels of the other axes.
  const Row* first = nullptr;
  double sum = 0, error = 0;        ///< The error bar is relative, as is that of the gain.
  double gain = 0, gain_error = 0;  ///< The sum of the problem's first design, divided by this one.
};

/// The rows of a sweep, and how they rank.
class SweepTable {
 public:
  /// Throws InputError if a column, an objective or the cost names something that does not exist.
  explicit SweepTable(const Plan& plan);

  /// Takes one result for each point of the plan.
  void fill(std::vector<Result> results);

  const Plan& plan() const { return plan_; }
  /// The names of the result columns, which follow the axis columns.
  const std::vector<std::string>& columns() const { return columns_; }
  const std::vector<Row>& rows() const { return rows_; }
  const Cell& cell(const Row& row, std::string_view column) const;
  /// The objectives of the Pareto front; fewer than two if there is no front.
  const std::vector<Objective>& objectives() const { return objectives_; }
  /// Whether the successful rows differ in this label.
  bool varies(std::string Row::*label) const;

  /// The totals that the study asks for. If the hardware varies, each design takes its best code at
  /// each level of the axis. A design that could not run at some level has no total.
  std::vector<Total> totals() const;
  /// A bar chart of their gains, with error bars.
  std::string svg() const;

  std::string csv() const;
  std::string json_lines() const;
  /// A text summary: the rows if they are few, the best kernel for each GPU, the Pareto front, and
  /// why points failed.
  std::string summary() const;
  /// The summary with plots, as one HTML page.
  std::string html() const;

 private:
  std::size_t add_column(const std::string& name);
  void rank();
  void find_front();

  const Plan& plan_;
  std::vector<std::string> columns_;
  std::vector<Objective> objectives_;
  std::size_t total_axis_ = 0;
  std::vector<Row> rows_;
  std::set<std::string> trust_notes_;  ///< Of the GPUs that the rows ran on.
};

}  // namespace hgemmsim::study
