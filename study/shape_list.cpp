#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <span>

#include "sim/base/files.hpp"
#include "sim/base/text.hpp"
#include "study/study.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::size_t kShapeListLimit = 4 << 20;

struct CsvLine {
  int number = 0;
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
};

/// Without empty lines and comments.
std::vector<CsvLine> split_csv(const std::string& text, char separator) {
  std::vector<CsvLine> lines;
  int number = 1;
  CsvLine line{number, {""}};
  bool quoted = false;
  const std::string ended = text + "\n";
  for (std::size_t at = 0; at < ended.size(); ++at) {
    const char letter = ended[at];
    if (letter == '\n') ++number;
    if (letter == '"' && quoted && ended[at + 1] == '"') {
      line.cells.back() += ended[++at];
    } else if (letter == '"' && (quoted || trim(line.cells.back()).empty())) {
      quoted = !quoted;
    } else if (quoted || (letter != separator && letter != '\n')) {
      line.cells.back() += letter;
    } else if (letter == separator) {
      if (separator != ' ' || !line.cells.back().empty()) line.cells.emplace_back();
    } else {
      for (std::string& cell : line.cells) cell = std::string(trim(cell));
      while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
      if (!line.cells.empty() && !line.cells[0].starts_with("# ")) lines.push_back(line);
      line = {number, {""}};
    }
  }
  if (quoted) lines.push_back({line.number, {"\" is never closed"}});
  return lines;
}

/// "1024", "1,024", "1 024", "1024.0" or "1.024E+03". "1.024" could be either of two numbers.
std::optional<std::int64_t> size_in(std::string cell) {
  if (const std::optional<double> real = parse_real(cell);
      real && cell.find_first_of("eE") != std::string::npos)
    cell = fmt::format("{}", *real);
  if (const std::size_t point = cell.find_last_of(".,");
      point != std::string::npos && cell.size() - point != 4 &&
      cell.find_first_not_of('0', point + 1) == std::string::npos)
    cell.resize(point);
  for (std::size_t end = cell.size(); end > 4 && std::ranges::count(",' ", cell[end - 4]) != 0;
       end -= 4)
    cell[end - 4] = '_';
  const std::optional<std::int64_t> size = parse_integer(cell);
  return size > 0 ? size : std::nullopt;
}

/// Where the cells of each line go.
struct ShapeColumns {
  std::vector<std::size_t> sizes;  ///< Of M, N and K, or of one cell with all three.
  std::optional<std::size_t> name;
  std::vector<std::string> heading;  ///< Empty if the file has none.
};

std::optional<ShapeColumns> columns_named_by(const CsvLine& line) {
  const auto place =
      [&](std::initializer_list<std::string_view> names) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_first_of(line.cells, names, {}, to_lower);
    if (found == line.cells.end()) return std::nullopt;
    return found - line.cells.begin();
  };
  ShapeColumns columns{.name = place({"name", "label", "layer"}), .heading = line.cells};
  const auto m = place({"m"});
  const auto n = place({"n"});
  const auto k = place({"k"});
  if (m && n && k) {
    columns.sizes = {*m, *n, *k};
  } else if (const auto all = place({"shape", "mnk", "mxnxk"})) {
    columns.sizes = {*all};
  }
  return columns.sizes.empty() ? std::nullopt : std::optional(columns);
}

std::optional<ShapeColumns> columns_without_heading(const CsvLine& line) {
  const std::vector<std::string>& cells = line.cells;
  if (cells.size() == 3 && std::ranges::all_of(cells, [](auto& cell) { return !!size_in(cell); }))
    return ShapeColumns{{0, 1, 2}};
  const bool has_three = std::ranges::count(to_lower(cells[0]), 'x') == 2 &&
                         cells[0].find_first_not_of("0123456789_xX ") == std::string::npos;
  return cells.size() == 1 && has_three ? std::optional(ShapeColumns{{0}}) : std::nullopt;
}

Level shape_in(const CsvLine& line, const ShapeColumns& columns) {
  const std::size_t width = std::max(columns.heading.size(), columns.sizes.size());
  if (line.cells.size() > width)
    throw InputError(fmt::format("it has {} cells, but the list has {}", line.cells.size(), width));
  const auto cell = [&](std::size_t at) { return at < line.cells.size() ? line.cells[at] : ""; };
  std::string shape;
  for (std::size_t i = 0; i < columns.sizes.size(); ++i) {
    const std::string text = cell(columns.sizes[i]);
    const std::optional<std::int64_t> size = size_in(text);
    if (columns.sizes.size() > 1 && !size)
      throw InputError(fmt::format("{} is '{}', but must be a size such as 1024", "MNK"[i], text));
    shape += (i > 0 ? "x" : "") + (size ? std::to_string(*size) : text);
  }
  shape = plain_shape(shape);
  const std::string name = columns.name ? cell(*columns.name) : "";
  return {name.empty() ? shape : name, {{"shape", shape}}};
}

/// With no heading, such a line is a mistyped shape and not a title.
bool resembles_shape(const CsvLine& line) {
  const auto is_size = [](const std::string& cell) { return size_in(cell).has_value(); };
  return std::isdigit(static_cast<unsigned char>(line.cells[0][0])) != 0 ||
         std::ranges::count_if(line.cells, is_size) >= 2;
}

/// A spreadsheet's last row, whose sums are no shape.
bool is_total(const CsvLine& line) {
  return std::ranges::any_of(line.cells, [](const std::string& cell) {
    return to_lower(cell) == "total" || to_lower(cell) == "sum";
  });
}

void tell_unused(const ShapeColumns& columns, const std::filesystem::path& file) {
  for (std::size_t i = 0; i < columns.heading.size(); ++i) {
    if (i != columns.name && std::ranges::count(columns.sizes, i) == 0 &&
        !columns.heading[i].empty())
      spdlog::info("{}: the column '{}' is not used", file.string(), columns.heading[i]);
  }
}

}  // namespace

Axis read_shape_list(const std::filesystem::path& file) {
  const std::string text = read_text_file(file, kShapeListLimit);
  for (const auto find_columns : {columns_named_by, columns_without_heading}) {
    for (const char separator : {';', '\t', ',', '|', ' '}) {
      const std::vector<CsvLine> lines = split_csv(text, separator);
      auto line = std::ranges::find_if(lines, [&](auto& one) { return !!find_columns(one); });
      if (line == lines.end()) continue;
      const ShapeColumns columns = find_columns(*line).value_or(ShapeColumns{});
      if (columns.heading.empty())
        line = std::ranges::find_if(lines.begin(), line, resembles_shape);
      for (const CsvLine& title : std::span(lines.begin(), line))
        spdlog::info("{}:{}: passed over as a title", file.string(), title.number);
      tell_unused(columns, file);
      Axis axis{"shape", {file}};
      for (; line != lines.end(); ++line) {
        try {
          if (line->cells != columns.heading && !is_total(*line))
            axis.levels.push_back(shape_in(*line, columns));
        } catch (const InputError& error) {
          throw InputError({file, line->number}, error.what());
        }
      }
      if (axis.levels.empty()) throw InputError({file}, "it lists no shape");
      return axis;
    }
  }
  throw InputError({file}, "it needs columns headed M, N and K, or just three sizes on each line");
}

}  // namespace hgemmsim::study
