#include "sim/functional/print_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "sim/base/numbers.hpp"

namespace hgemmsim::functional {
namespace {

constexpr int kMaxConversionLength = 1 << 16;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

/// Formats one value with snprintf. A result over kMaxConversionLength is left unconverted.
template <class Value>
std::string convert_on_host(const std::string& specification, Value value) {
  const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
  if (length < 0 || length > kMaxConversionLength) return specification;
  std::string text(length, '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

int length_bits(std::string_view length) {
  if (length.empty()) return 32;
  if (length == "h") return 16;
  return length == "hh" ? 8 : 64;
}

}  // namespace

PrintFormat::PrintFormat(std::string_view format) {
  const auto skip = [&](std::size_t from, const char* letters) {
    return std::min(format.find_first_not_of(letters, from), format.size());
  };
  while (!format.empty()) {
    std::size_t end = std::min(format.find('%', 1), format.size());
    Piece piece{std::string(format.substr(0, end))};
    if (format.starts_with("%%")) {
      piece.text = "%";
      end = 2;
    } else if (format.starts_with('%')) {
      std::size_t length = skip(skip(1, "-+ #0"), "*0123456789");
      if (format.substr(length).starts_with('.')) length = skip(length + 1, "*0123456789");
      const std::size_t last = skip(length, "hlzjt");
      if (last < format.size() && is_one_of(format[last], "cdiouxXpeEfFgGaAs")) {
        piece = {std::string(format.substr(0, length)), format[last],
                 length_bits(format.substr(length, last - length))};
        end = last + 1;
      }
    }
    pieces_.push_back(std::move(piece));
    format.remove_prefix(end);
  }
}

int PrintFormat::arguments() const {
  int count = 0;
  for (const Piece& piece : pieces_) {
    if (piece.conversion != 0) count += 1 + std::ranges::count(piece.text, '*');
  }
  return count;
}

std::string PrintFormat::fill(const PrintMemory& memory, std::uint64_t address) const {
  const auto take = [&](int bytes) {
    address = round_up<std::uint64_t>(address, bytes) + bytes;
    return memory.number(address - bytes, bytes);
  };
  std::string line;
  for (const auto& [text, conversion, bits] : pieces_) {
    if (conversion == 0) {
      line += text;
      continue;
    }
    std::string start;
    for (const char letter : text)
      start += letter == '*' ? std::to_string(static_cast<int>(take(4))) : std::string{letter};
    if (conversion == 's') {
      line += convert_on_host(start + 's', memory.text(take(8)).c_str());
    } else if (conversion == 'c') {
      line += convert_on_host(start + 'c', static_cast<int>(take(4)));
    } else if (conversion == 'p') {
      // As glibc prints a pointer, which on the host may be narrower than the GPU's.
      const std::uint64_t pointer = take(8);
      line += convert_on_host(start + 's',
                              (pointer == 0 ? "(nil)" : fmt::format("{:#x}", pointer)).c_str());
    } else if (is_one_of(conversion, "eEfFgGaA")) {
      line += convert_on_host(start + conversion, std::bit_cast<double>(take(8)));
    } else {
      const std::uint64_t top = take(std::max(bits, 32) / 8) << (64 - bits);
      const std::uint64_t value = is_one_of(conversion, "di")
                                      ? static_cast<std::int64_t>(top) >> (64 - bits)
                                      : top >> (64 - bits);
      line += convert_on_host(start + 'l' + conversion, value);
    }
  }
  return line;
}

}  // namespace hgemmsim::functional
