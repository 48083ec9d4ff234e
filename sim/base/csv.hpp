#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

struct CsvRecord {
  int line = 0;                    ///< The line on which the record starts, counting from 1.
  std::vector<std::string> cells;  ///< Unquoted, and without the spaces around them.
  bool has_open_quote = false;     ///< The text ends inside this record's last cell.
};

/// Splits text in the form of RFC 4180 into records, skipping those whose cells are all empty. If
/// the separator is a space, a run of spaces counts as one.
std::vector<CsvRecord> read_csv(std::string_view text, char separator = ',');

/// A cell as written to a file: quoted if necessary, and with an apostrophe before text that a
/// spreadsheet would evaluate as a formula.
std::string csv_cell(const std::string& text);

}  // namespace hgemmsim
