#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "tools/study/sweep_table.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::size_t kMaxShownRows = 40, kMaxShownReasons = 8;

/// Whether the figures of a row were estimated from a sample, under --fast.
bool is_estimate(const SweepTable& table, const Row& row) {
  return row.planned->point.fast && table.cell(row, "mode").text == "estimate";
}

std::size_t count_estimates(const SweepTable& table) {
  return std::ranges::count_if(table.rows(),
                               [&](const Row& row) { return is_estimate(table, row); });
}

/// A table of some rows, with the axes that vary and a few figures.
class RowList {
 public:
  explicit RowList(const SweepTable& table) : table_(table) {
    add("Point", 'r',
        [&](const Row& row) { return std::to_string(&row - table.rows().data() + 1); });
    const std::vector<Axis>& axes = table.plan().study.axes;
    for (std::size_t a = 0; a < axes.size(); ++a) {
      if (axes[a].levels.size() > 1)
        add(axes[a].name, 'l', [a](const Row& row) { return row.planned->labels[a]; });
    }
    if (count_estimates(table) > 0)
      add("Estimated", 'l', [&](const Row& row) { return is_estimate(table, row) ? "yes" : "no"; });
  }

  void add(std::string title, char side, std::function<std::string(const Row&)> text) {
    heading_.push_back(std::move(title));
    alignment_ += side;
    texts_.push_back(std::move(text));
  }

  void add_figure(const std::string& column, std::string title) {
    add(std::move(title), 'r', [this, column](const Row& row) {
      const Cell& cell = table_.cell(row, column);
      return cell.number && cell.text.find('.') != std::string::npos ? three_digits(*cell.number)
                                                                     : cell.text;
    });
  }

  void add_speed() {
    add_figure("time_us", "Time us");
    add_figure("tflops", "TFLOP/s");
    add("Speed-up", 'r', [](const Row& row) { return fmt::format("{:.2f}", row.speedup); });
    add("Busiest unit", 'l', [this](const Row& row) {
      return fmt::format("{} {:.0f}%", table_.cell(row, "busiest_unit").text,
                         100 * table_.cell(row, "busiest_share").number.value_or(0));
    });
    add("Top stall", 'l', [this](const Row& row) { return table_.cell(row, "top_stall").text; });
  }

  std::string text(const std::string& title, const std::vector<const Row*>& rows) const {
    TableRows lines = {heading_};
    for (std::size_t i = 0; i < std::min(rows.size(), kMaxShownRows); ++i) {
      std::vector<std::string>& cells = lines.emplace_back();
      for (const auto& text_of : texts_) cells.push_back(text_of(*rows[i]));
    }
    const std::size_t left_out = rows.size() + 1 - lines.size();
    return fmt::format("\n{}\n{}{}", title, plain_table(lines, alignment_),
                       left_out > 0 ? fmt::format("and {} more\n", with_commas(left_out)) : "");
  }

 private:
  const SweepTable& table_;
  std::vector<std::string> heading_;
  std::string alignment_;
  std::vector<std::function<std::string(const Row&)>> texts_;
};

std::vector<const Row*> rows_where(const SweepTable& table,
                                   const std::function<bool(const Row&)>& wanted) {
  std::vector<const Row*> rows;
  for (const Row& row : table.rows())
    if (wanted(row)) rows.push_back(&row);
  return rows;
}

std::string results_text(const SweepTable& table) {
  RowList list(table);
  list.add_speed();
  std::vector<const Row*> rows = rows_where(table, [](const Row& row) { return row.result.ok(); });
  if (rows.empty()) return "";
  const bool has_all = rows.size() <= kMaxShownRows;
  if (!has_all) std::ranges::stable_sort(rows, std::greater{}, &Row::speedup);
  std::string text = list.text(has_all ? "Results" : "Results, by speed-up", rows);
  if (!table.varies(&Row::code)) return text;
  rows = rows_where(table, [](const Row& row) { return row.best; });
  std::ranges::stable_sort(rows, {}, &Row::group);
  return text + list.text("The best kernel for each GPU and shape", rows);
}

std::string front_text(const SweepTable& table) {
  const std::vector<Objective>& objectives = table.objectives();
  if (objectives.empty() || !(table.varies(&Row::code) || table.varies(&Row::hardware))) return "";
  RowList list(table);
  std::vector<std::string> goals;
  for (const auto& [column, maximise] : objectives) {
    list.add_figure(table.columns()[column], table.columns()[column]);
    goals.push_back((maximise ? "most " : "least ") + table.columns()[column]);
  }
  std::vector<const Row*> rows = rows_where(table, [](const Row& row) { return row.pareto; });
  std::ranges::stable_sort(rows, {}, [&](const Row* row) {
    return std::pair{row->group, row->cells[objectives[0].column].number.value_or(0)};
  });
  return list.text(fmt::format("The Pareto front: {}", fmt::join(goals, ", ")), rows);
}

std::string totals_text(const SweepTable& table) {
  const Study& study = table.plan().study;
  if (study.total.empty()) return "";
  TableRows lines = {{"For", "Design", "Area mm2", study.total, "Gain", "Error bar"}};
  for (const Total& total : table.totals()) {
    const std::optional<double> area = table.cell(*total.first, "area_mm2").number;
    lines.push_back(
        {total.problem, total.design, area ? three_digits(*area) : "", three_digits(total.sum),
         fmt::format("{:.3f}", total.gain),
         total.gain_error > 0 ? fmt::format("{:.3f}", total.gain * total.gain_error) : ""});
  }
  return fmt::format("\nTotals over {}\n{}", study.total_over, plain_table(lines, "llrrrr"));
}

std::string failures_text(const SweepTable& table) {
  std::vector<std::pair<std::string, std::vector<std::size_t>>> reasons;
  for (const Row* row : rows_where(table, [](const Row& one) { return !one.result.ok(); })) {
    const std::string reason =
        fmt::format("{}: {}", kStatusNames[static_cast<int>(row->result.status)],
                    split(row->result.reason, '\n').front());
    auto same = std::ranges::find(
        reasons, reason, [](auto& entry) -> auto& { return entry.first; });
    if (same == reasons.end() && reasons.size() == kMaxShownReasons) continue;
    if (same == reasons.end()) same = reasons.insert(same, {reason, {}});
    same->second.push_back(row - table.rows().data() + 1);
  }
  std::string text = reasons.empty() ? "" : "\nFailed\n";
  for (const auto& [reason, points] : reasons) {
    text += fmt::format("Point {}{}: {}\n", points[0],
                        points.size() > 1 ? fmt::format(" and {} more", points.size() - 1) : "",
                        reason);
  }
  return text;
}

}  // namespace

std::string SweepTable::summary() const {
  const auto good = std::ranges::count_if(rows_, [](const Row& row) { return row.result.ok(); });
  const std::size_t estimates = count_estimates(*this);
  std::string fixed = estimates == 0 ? "" : fmt::format(" ({} estimated)", with_commas(estimates));
  for (const Axis& axis : plan_.study.axes)
    if (axis.levels.size() == 1) fixed += fmt::format(", {} {}", axis.name, axis.levels[0].label);
  const std::string& description = plan_.study.description;
  return fmt::format("{}{}{} of {} points ran{}\n", description, description.empty() ? "" : "\n",
                     with_commas(good), with_commas(rows_.size()), fixed) +
         results_text(*this) + front_text(*this) + totals_text(*this) + failures_text(*this) +
         fmt::format("\n{}", fmt::join(trust_notes_, ""));
}

}  // namespace hgemmsim::study
