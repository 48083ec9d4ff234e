#include "sim/report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

/// Formats the value in the largest unit in which it is at least 1. Each unit is `step` times the
/// previous one.
std::string in_units(double value, double step, std::initializer_list<const char*> units) {
  auto unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit) value /= step;
  return three_digits(value) + " " + *unit;
}

std::size_t shown_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\033') {
      i = std::min(text.find('m', i), text.size());
    } else if ((text[i] & 0xc0) != 0x80) {
      ++width;
    }
  }
  return width;
}

}  // namespace

std::string three_digits(double value) {
  if (value <= 0) return "0";
  if (value >= 99.95) return with_commas(std::llround(value));
  // The factor keeps 9.996 from being printed as 10.00.
  return fmt::format("{:.{}f}", value,
                     2 - static_cast<int>(std::floor(std::log10(value * 1.0005))));
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string byte_size(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  return in_units(bytes / 1024, 1024, {"KiB", "MiB", "GiB", "TiB"});
}

std::string duration(double microseconds) {
  return in_units(microseconds, 1000, {"µs", "ms", "s"});
}

std::string joules(double microjoules) { return in_units(microjoules, 1000, {"µJ", "mJ", "J"}); }

std::string bar(double fraction, int width) {
  const auto filled = std::lround(std::clamp(fraction, 0.0, 1.0) * width);
  std::string text;
  for (int cell = 0; cell < width; ++cell) text += cell < filled ? "■" : "·";
  return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string Pen::operator()(Ink ink, const std::string& text) const {
  if (!colour || ink == Ink::plain) return text;
  return fmt::format("\033[{}m{}\033[0m", static_cast<int>(ink), text);
}

std::string padded(std::string text, std::size_t width) {
  return text.append(width - std::min(width, shown_width(text)), ' ');
}

std::string hanging_row(const std::string& term, std::string_view text, std::size_t column,
                        std::size_t width) {
  std::string rows;
  std::string row = term;
  bool full = shown_width(term) >= column;
  for (const std::string_view word : split(text, ' ')) {
    if (std::exchange(full, false) || shown_width(row) + shown_width(word) >= width)
      rows += std::exchange(row, "") + "\n";
    row += ' ';
    row = padded(std::move(row), column).append(word);
  }
  return rows + row + "\n";
}

std::string printable(std::string_view text, std::size_t width) {
  std::string shown;
  for (const char letter : text)
    shown += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
  if (shown.size() <= width) return shown;
  std::size_t end = width - 1;
  while (end > 0 && (shown[end] & 0xc0) == 0x80) --end;
  return shown.substr(0, end) + "…";
}

std::string lane_ranges(WarpMask lanes) {
  std::string text;
  for_each_bit(lanes & ~(lanes << 1), [&](int first) {
    const int last = first + std::countr_one(lanes >> first) - 1;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", first);
    if (last > first) text += fmt::format("-{}", last);
  });
  return text;
}

}  // namespace hgemmsim
