#include "sim/report/html/page.hpp"
#include "tools/study/json.hpp"
#include "tools/study/sweep_table.hpp"

namespace hgemmsim::study {
namespace {

Json cell_json(const Cell& cell) {
  if (cell.number) return *cell.number;
  return cell.text.empty() ? Json() : Json(cell.text);
}

Json page_row(const Row& row) {
  Json json = {{"labels", row.planned->labels},
               {"status", kStatusNames[static_cast<int>(row.result.status)]},
               {"command", row.planned->point.command()}};
  if (!row.result.ok()) {
    json["reason"] = row.result.reason;
    return json;
  }
  for (const Cell& cell : row.cells) json["cells"].push_back(cell_json(cell));
  json.update({{"problem", row.problem},
               {"hardware", row.hardware},
               {"code", row.code},
               {"group", row.group},
               {"speedup", row.speedup},
               {"best", row.best},
               {"pareto", row.pareto}});
  return json;
}

}  // namespace

std::string SweepTable::html() const {
  Json json = {{"description", plan_.study.description},
               {"columns", columns_},
               {"objectives", Json::array()}};
  for (const Axis& axis : plan_.study.axes) json["axes"].push_back(axis.name);
  for (const auto& [column, maximise] : objectives_)
    json["objectives"].push_back({{"column", columns_[column]}, {"maximise", maximise}});
  if (!plan_.study.total.empty())
    json["totals"] = {
        {"column", plan_.study.total}, {"over", plan_.study.total_over}, {"svg", svg()}};
  for (const Row& row : rows_) json["rows"].push_back(page_row(row));
  return html_page({"hgemmsim sweep", json_text(json), {"sweep.css", "sweep.js"}});
}

}  // namespace hgemmsim::study
