#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

/// The pieces between separators, trimmed. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A decimal or 0x integer, with an optional sign and `_` between digits.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// A finite decimal number, with an optional sign and `_` between digits.
std::optional<double> parse_real(std::string_view text);

/// "; did you mean 'x'?" for the candidate nearest to `word`, or a list of them if none is near.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

/// 1234567 as "1,234,567".
std::string with_commas(std::uint64_t value);

}  // namespace hgemmsim
