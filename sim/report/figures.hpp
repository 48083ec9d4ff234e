#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Formatting of numbers and columns for text output.
#include "sim/base/lanes.hpp"

namespace hgemmsim {

/// `part` divided by `whole`, or 0 if `whole` is 0.
constexpr double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// At least three significant digits and no exponent: "0.0123", "12.3", "1,235".
std::string three_digits(double value);
/// 0.5 as "50.0%".
std::string percent(double fraction);
/// "512 B", "1.50 KiB", "40.0 MiB".
std::string byte_size(double bytes);
/// "12.3 µs", "1.23 ms", "2.00 s".
std::string duration(double microseconds);
/// "12.3 µJ", "1.23 mJ".
std::string joules(double microjoules);
/// A bar of `width` characters, filled to `fraction`.
std::string bar(double fraction, int width);

/// "1 block", "1,024 blocks".
std::string counted(std::uint64_t count, std::string_view noun);

/// ANSI colour and style codes.
enum class Ink : std::uint8_t {
  plain = 0,
  bold = 1,
  faint = 2,
  red = 31,
  green,
  yellow,
  blue,
  magenta,
  cyan
};
struct Pen {
  bool colour = false;

  std::string operator()(Ink ink, const std::string& text) const;
};

/// Pads `text` with spaces to `width` columns. Colour codes count as zero width.
std::string padded(std::string text, std::size_t width);
/// Lines with `term` at the left, and `text` wrapped between `column` and `width`.
std::string hanging_row(const std::string& term, std::string_view text, std::size_t column,
                        std::size_t width);

/// A user's text without control characters, and cut to `width` bytes with an ellipsis.
std::string printable(std::string_view text, std::size_t width = std::string::npos);

/// "0-3, 8, 16".
std::string lane_ranges(WarpMask lanes);

}  // namespace hgemmsim
