#include "sim/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>

namespace hgemmsim {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

struct SignedDigits {
  bool negative;
  std::string digits;
};

SignedDigits strip_sign_and_separators(std::string_view text) {
  text = trim(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::string digits(text);
  if (!text.starts_with('_') && !text.ends_with('_')) std::erase(digits, '_');
  return {negative, digits};
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const auto [negative, digits] = strip_sign_and_separators(text);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  const char* end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto result = std::from_chars(digits.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  if (value > std::uint64_t{std::numeric_limits<std::int64_t>::max()}) return std::nullopt;
  return negative ? -static_cast<std::int64_t>(value) : static_cast<std::int64_t>(value);
}

std::optional<double> parse_real(std::string_view text) {
  const auto [negative, digits] = strip_sign_and_separators(text);
  if (digits.find_first_of("0123456789.") != 0 ||
      digits.find_first_not_of("0123456789.eE+-") != std::string::npos)
    return std::nullopt;
  // Emscripten's library has no std::from_chars for floating point.
  std::istringstream stream(digits);
  stream.imbue(std::locale::classic());
  double value = 0;
  if (!(stream >> value) || !stream.eof()) return std::nullopt;
  return negative ? -value : value;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 200;
  constexpr std::size_t kMaxListed = 16;
  if (candidates.empty()) return "";
  const std::string lower = to_lower(word.substr(0, kLongestCompared));
  const auto distance = [&](const std::string& name) {
    return edit_distance(lower, to_lower(name));
  };
  const std::string& nearest = *std::min_element(
      candidates.begin(), candidates.end(),
      [&](const std::string& a, const std::string& b) { return distance(a) < distance(b); });
  if (distance(nearest) <= (lower.size() + 1) / 3 || candidates.size() > kMaxListed)
    return fmt::format("; did you mean '{}'?", nearest);
  return fmt::format("; the choices are {}", fmt::join(candidates, ", "));
}

std::string with_commas(std::uint64_t value) {
  std::string digits = std::to_string(value);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

}  // namespace hgemmsim
