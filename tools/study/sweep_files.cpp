#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/base/csv.hpp"
#include "sim/base/text.hpp"
#include "tools/study/journal.hpp"
#include "tools/study/json.hpp"
#include "tools/study/sweep_table.hpp"

namespace hgemmsim::study {
namespace {

/// The cell at full precision. A whole number stays an integer.
Json figure_json(const Cell& cell) {
  if (!cell.number) return cell.text;
  const std::optional<std::int64_t> whole = parse_integer(cell.text);
  return whole && static_cast<double>(*whole) == *cell.number ? Json(*whole) : Json(*cell.number);
}

}  // namespace

std::string SweepTable::csv() const {
  const std::vector<Axis>& axes = plan_.study.axes;
  std::string text;
  const auto add_line = [&](std::vector<std::string> cells) {
    std::ranges::transform(cells, cells.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(cells, ","));
  };
  // An axis has its column already.
  std::vector<std::size_t> shown;
  for (std::size_t c = 0; c < columns_.size(); ++c)
    if (std::ranges::count(axes, columns_[c], &Axis::name) == 0) shown.push_back(c);

  std::vector<std::string> heading = {"point"};
  for (const Axis& axis : axes) heading.push_back(axis.name);
  heading.emplace_back("status");
  for (const std::size_t c : shown) heading.push_back(columns_[c]);
  heading.insert(heading.end(), {"speedup", "best", "pareto", "reason", "command"});
  add_line(heading);

  for (const Row& row : rows_) {
    std::vector<std::string> cells = row.planned->labels;
    cells.insert(cells.begin(), std::to_string(&row - rows_.data() + 1));
    cells.emplace_back(kStatusNames[static_cast<int>(row.result.status)]);
    for (const std::size_t c : shown) cells.push_back(row.cells[c].text);
    const bool ok = row.result.ok();
    std::string reason = row.result.reason;
    std::ranges::replace(reason, '\n', ' ');
    cells.insert(cells.end(), {ok ? fmt::format("{:.4f}", row.speedup) : "",
                               ok ? fmt::format("{}", row.best) : "",
                               ok && !objectives_.empty() ? fmt::format("{}", row.pareto) : "",
                               reason, row.planned->point.command()});
    add_line(cells);
  }
  return text;
}

std::string SweepTable::json_lines() const {
  std::string text;
  for (const Row& row : rows_) {
    Json json = {{"format", "hgemmsim sweep row"},
                 {"format_version", kRowVersion},
                 {"point", &row - rows_.data() + 1},
                 {"id", row.planned->id}};
    for (std::size_t a = 0; a < plan_.study.axes.size(); ++a) {
      if (const std::string& label = row.planned->labels[a]; !label.empty())
        json["axes"][plan_.study.axes[a].name] = label;
    }
    json["command"] = row.planned->point.command();
    if (row.result.ok()) {
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        if (const Cell& one = row.cells[c]; !one.text.empty())
          json["columns"][columns_[c]] = figure_json(one);
      }
      json["speedup"] = row.speedup;
      json["best"] = row.best;
      if (!objectives_.empty()) json["pareto"] = row.pareto;
      if (!plan_.study.cost.empty())
        if (const auto& cost = cell(row, "cost").number) json["cost"] = *cost;
    }
    json.update(Json::parse(result_line(row.result)));
    text += json_text(json) + "\n";
  }
  return text;
}

}  // namespace hgemmsim::study
