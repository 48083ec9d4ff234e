#include "sim/base/csv.hpp"

#include <algorithm>
#include <utility>

#include "sim/base/text.hpp"

namespace hgemmsim {

std::vector<CsvRecord> read_csv(std::string_view text, char separator) {
  std::vector<CsvRecord> records;
  int line = 1;
  CsvRecord record{line, {""}};
  bool& quoted = record.has_open_quote;
  const auto end_record = [&] {
    for (std::string& cell : record.cells) cell = std::string(trim(cell));
    if (quoted || !std::ranges::all_of(record.cells, &std::string::empty))
      records.push_back(std::move(record));
    record = {line, {""}};
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    std::string& cell = record.cells.back();
    if (letter == '\n') ++line;
    if (quoted && text.substr(at).starts_with("\"\"")) {
      cell += text[++at];
    } else if (letter == '"' && (quoted || trim(cell).empty())) {
      quoted = !quoted;
    } else if (quoted || (letter != separator && letter != '\n')) {
      cell += letter;
    } else if (letter == '\n') {
      end_record();
    } else if (separator != ' ' || !cell.empty()) {
      record.cells.emplace_back();
    }
  }
  end_record();
  return records;
}

std::string csv_cell(const std::string& text) {
  const std::string_view start = trim(text).substr(0, 1);
  const bool is_formula = start.find_first_of("=+-@") == 0 && !parse_real(text);
  std::string cell = is_formula ? "'" + text : text;
  // A spreadsheet may split at any of these, and a new cell could start a formula.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

}  // namespace hgemmsim
