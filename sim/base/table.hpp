#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// Rows of cells. The first is the heading.
using TableRows = std::vector<std::vector<std::string>>;

/// Formats the rows as text. `alignment` has an 'l' or an 'r' for each column.
std::string plain_table(const TableRows& rows, std::string_view alignment);
std::string markdown_table(const TableRows& rows, std::string_view alignment);

}  // namespace hgemmsim
