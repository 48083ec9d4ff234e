#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <span>
#include <utility>

#include "sim/base/csv.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "tools/study/axis_names.hpp"
#include "tools/study/study.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::size_t kShapeListLimit = 4 << 20;

/// The records that are not comments, without the empty cells at their ends.
std::vector<CsvRecord> shape_records(std::string_view text, char separator) {
  std::vector<CsvRecord> records = read_csv(text, separator);
  for (CsvRecord& record : records) {
    if (record.has_open_quote) record.cells = {"\" is never closed"};
    while (record.cells.back().empty()) record.cells.pop_back();
  }
  std::erase_if(records, [](const CsvRecord& record) { return record.cells[0].starts_with("# "); });
  return records;
}

/// Parses a size such as "1024", "1,024", "1 024", "1024.0" or "1.024E+03". "1.024" is ambiguous.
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

/// Which columns of a shape list hold what.
struct ShapeColumns {
  std::vector<std::size_t> sizes;  ///< The columns of M, N and K, or one column with all three.
  std::optional<std::size_t> name;
  std::vector<std::string> heading;  ///< Empty if the file has none.
  AxisOrder order = kMnkOrder;       ///< The axis order within a cell that has all three.
};

std::optional<std::size_t> place_of(const CsvRecord& line,
                                    std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_first_of(line.cells, names, {}, to_lower);
  if (found == line.cells.end()) return std::nullopt;
  return found - line.cells.begin();
}

ShapeColumns headed_by(const CsvRecord& line, std::vector<std::size_t> sizes,
                       AxisOrder order = kMnkOrder) {
  return {std::move(sizes), place_of(line, {"name", "label", "layer"}), line.cells, order};
}

/// The columns given by a heading such as "K,M,N" or "shape".
std::optional<ShapeColumns> columns_named_by(const CsvRecord& line) {
  const auto m = place_of(line, {"m"});
  const auto n = place_of(line, {"n"});
  const auto k = place_of(line, {"k"});
  if (m && n && k) return headed_by(line, {*m, *n, *k});
  const auto all = place_of(line, {"shape", "mnk", "mxnxk"});
  return all ? std::optional(headed_by(line, {*all})) : std::nullopt;
}

bool is_shape_cell(const std::string& cell) {
  return std::ranges::count(to_lower(cell), 'x') == 2 &&
         cell.find_first_not_of("0123456789_xX ") == std::string::npos;
}

/// The columns given by a heading such as "dim_m,dim_k,dim_n" or "size (MxKxN)". A title may have
/// such words too, so the next line must have sizes under them.
std::optional<ShapeColumns> columns_described_by(const CsvRecord& line, const CsvRecord& next) {
  std::array<std::vector<std::size_t>, 3> places;
  for (std::size_t i = 0; i < std::min(line.cells.size(), next.cells.size()); ++i) {
    if (const auto order = axis_order_in(line.cells[i]); order && is_shape_cell(next.cells[i]))
      return headed_by(line, {i}, *order);
    if (const auto axis = axis_named_by(line.cells[i]); axis && size_in(next.cells[i]))
      places.at(*axis).push_back(i);
  }
  if (std::ranges::any_of(places, [](const auto& found) { return found.size() != 1; }))
    return std::nullopt;
  return headed_by(line, {places[0][0], places[1][0], places[2][0]});
}

std::optional<ShapeColumns> columns_without_heading(const CsvRecord& line) {
  const std::vector<std::string>& cells = line.cells;
  if (cells.size() == 3 && std::ranges::all_of(cells, [](auto& cell) { return !!size_in(cell); }))
    return ShapeColumns{{0, 1, 2}};
  return cells.size() == 1 && is_shape_cell(cells[0]) ? std::optional(ShapeColumns{{0}})
                                                      : std::nullopt;
}

Level shape_in(const CsvRecord& line, const ShapeColumns& columns) {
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
  const std::string as_written = plain_shape(shape);
  const std::vector<std::string_view> sizes = split(as_written, 'x');
  const auto [m, n, k] = columns.order;
  shape = fmt::format("{}x{}x{}", sizes.at(m), sizes.at(n), sizes.at(k));
  const std::string name = columns.name ? cell(*columns.name) : "";
  return {name.empty() ? shape : name, {{"shape", shape}}};
}

/// Whether the line looks like a shape. In a file with no heading, it is then a typo and not a
/// title.
bool resembles_shape(const CsvRecord& line) {
  const auto is_size = [](const std::string& cell) { return size_in(cell).has_value(); };
  return std::isdigit(static_cast<unsigned char>(line.cells[0][0])) != 0 ||
         std::ranges::count_if(line.cells, is_size) >= 2;
}

/// Whether the line is a spreadsheet's row of totals, which is not a shape.
bool is_total(const CsvRecord& line) {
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

/// A list of bare sizes is in the order M, N, K, unless a title or a comment above it says
/// otherwise.
void take_order_from_titles(std::string_view text, int first_shape, ShapeColumns& columns,
                            const std::filesystem::path& file) {
  std::optional<AxisOrder> stated;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (++number == first_shape) break;
    const std::optional<AxisOrder> order = axis_order_in(line);
    if (!order) continue;
    if (stated && stated != order)
      throw InputError({file, number}, "an earlier line gives M, N and K in another order");
    if (!stated && order != kMnkOrder)
      spdlog::info("{}:{}: taken as the order of the sizes", file.string(), number);
    stated = order;
  }
  if (stated && columns.sizes.size() == 3)
    columns.sizes.assign(stated->begin(), stated->end());
  else if (stated)
    columns.order = *stated;
}

/// Refuses three unknown names above three sizes, since the order of the axes would be a guess.
void refuse_unknown_heading(const CsvRecord& title, char separator,
                            const std::filesystem::path& file) {
  const std::string text = fmt::format("{}", fmt::join(title.cells, ", "));
  if (title.cells.size() != 3 || axis_order_in(text)) return;
  // Between spaces, three words are more often a title.
  if (separator == ' ' && !mentions_extent(text)) return;
  throw InputError(
      {file, title.line},
      fmt::format("the heading '{}' does not say which columns are M, N and K; name them so",
                  text));
}

enum class Heading : std::uint8_t { named, described, none };

/// The index of the first heading of this kind, and the columns that it gives.
std::optional<std::pair<std::size_t, ShapeColumns>> find_columns(std::span<const CsvRecord> lines,
                                                                 Heading heading, char separator) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::optional<ShapeColumns> columns;
    if (heading == Heading::named) columns = columns_named_by(lines[i]);
    if (heading == Heading::described && i + 1 < lines.size())
      columns = columns_described_by(lines[i], lines[i + 1]);
    if (heading == Heading::none) columns = columns_without_heading(lines[i]);
    // Split at spaces, a title such as "# M K N" has the names too, but not above the sizes.
    if (columns && heading == Heading::named && separator == ' ' && i + 1 < lines.size() &&
        std::ranges::max(columns->sizes) >= lines[i + 1].cells.size())
      continue;
    if (columns) return std::pair{i, std::move(*columns)};
  }
  return std::nullopt;
}

Axis read_shapes(std::span<const CsvRecord> lines, const ShapeColumns& columns,
                 const std::filesystem::path& file) {
  Axis axis{"shape", {file}};
  for (const CsvRecord& line : lines) {
    try {
      if (line.cells != columns.heading && !is_total(line))
        axis.levels.push_back(shape_in(line, columns));
    } catch (const InputError& error) {
      throw InputError({file, line.line}, error.what());
    }
  }
  if (axis.levels.empty()) throw InputError({file}, "it lists no shape");
  return axis;
}

}  // namespace

Axis read_shape_list(const std::filesystem::path& file) {
  const std::string text = read_text_file(file, kShapeListLimit);
  for (const Heading heading : {Heading::named, Heading::described, Heading::none}) {
    for (const char separator : {';', '\t', ',', '|', ' '}) {
      const std::vector<CsvRecord> lines = shape_records(text, separator);
      auto found = find_columns(lines, heading, separator);
      if (!found) continue;
      auto& [first, columns] = *found;
      if (heading == Heading::none) {
        first = std::ranges::find_if(lines.begin(), lines.begin() + first, resembles_shape) -
                lines.begin();
        take_order_from_titles(text, lines[first].line, columns, file);
      }
      for (const CsvRecord& title : std::span(lines).first(first)) {
        if (heading == Heading::none && columns.sizes.size() == 3)
          refuse_unknown_heading(title, separator, file);
        spdlog::info("{}:{}: passed over as a title", file.string(), title.line);
      }
      tell_unused(columns, file);
      return read_shapes(std::span(lines).subspan(first), columns, file);
    }
  }
  throw InputError({file}, "it needs columns headed M, N and K, or just three sizes on each line");
}

}  // namespace hgemmsim::study
