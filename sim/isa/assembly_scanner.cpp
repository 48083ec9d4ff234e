#include "sim/isa/assembly_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

template <class Unsigned>
std::optional<Unsigned> whole_number(std::string_view digits, int base) {
  Unsigned value = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string_view file, int line)
    : rest_(text), file_(file), line_(line) {
  skip(0);
}

bool Scanner::at_digit() const { return !at_end() && rest_[0] >= '0' && rest_[0] <= '9'; }

bool Scanner::accept(std::string_view symbol) {
  if (!at(symbol)) return false;
  skip(symbol.size());
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) fail_expecting(fmt::format("'{}'", symbol));
}

void Scanner::expect_end() const {
  if (!at_end()) fail_expecting("the end of the line");
}

std::string Scanner::word() {
  std::string text = peek_word();
  if (text.empty()) fail_expecting("a name");
  skip(text.size());
  return text;
}

std::string Scanner::peek_word() const { return to_lower(word_ahead()); }

bool Scanner::accept_word(std::string_view wanted) {
  if (peek_word() != wanted) return false;
  skip(wanted.size());
  return true;
}

std::uint64_t Scanner::number(std::uint64_t most) {
  if (!at_digit()) fail_expecting("a number");
  std::string digits = peek_word();
  std::erase(digits, '_');
  const auto value = digits.starts_with("0x") ? whole_number<std::uint64_t>(digits.substr(2), 16)
                                              : whole_number<std::uint64_t>(digits, 10);
  if (!value || *value > most) fail_expecting(fmt::format("a number from 0 to {}", most));
  skip(word_ahead().size());
  return *value;
}

std::string Scanner::quoted() {
  if (!at("\"")) fail_expecting("text between double quotes");
  std::string text;
  for (std::size_t i = 1; i < rest_.size(); ++i) {
    if (rest_[i] == '"') {
      skip(i + 1);
      return text;
    }
    const std::string_view ahead = rest_.substr(i, 4);
    if (ahead.starts_with("\\x")) {
      const auto byte = whole_number<unsigned char>(ahead.substr(2), 16);
      if (!byte) fail("\\x takes two hexadecimal digits");
      text += *byte;
      i += 3;
    } else {
      if (ahead.starts_with("\\\\") || ahead.starts_with("\\\"")) ++i;
      text += rest_[i];
    }
  }
  fail("the closing quote is missing");
}

void Scanner::fail(const std::string& cause) const { throw InputError(where(), cause); }

void Scanner::fail_expecting(std::string_view what) const {
  constexpr std::size_t kLongestShown = 24;
  if (at_end()) fail(fmt::format("expected {} before the end of the line", what));
  fail(fmt::format("expected {} at '{}'", what, trim(rest_.substr(0, kLongestShown))));
}

void Scanner::skip(std::size_t characters) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r", characters), rest_.size()));
  if (at("#") || at("//")) rest_ = {};
}

std::string_view Scanner::word_ahead() const {
  const auto end = std::find_if(rest_.begin(), rest_.end(), [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '_' && letter != '%' && letter != '$';
  });
  return rest_.substr(0, end - rest_.begin());
}

void scan_lines(std::string_view text, std::string_view file,
                const std::function<void(Scanner&)>& visit) {
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    Scanner line(text.substr(0, end), file, number);
    if (!line.at_end()) visit(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view word) {
  if (!word.starts_with(prefix)) return std::nullopt;
  return whole_number<std::uint32_t>(word.substr(prefix.size()), 10);
}

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    if (letter < ' ' || letter > '~') {
      quoted += fmt::format("\\x{:02x}", letter);
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

}  // namespace hgemmsim
