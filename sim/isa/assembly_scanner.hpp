#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// Reads the tokens of one line, skipping spaces and a comment after `#` or `//`. A missing token
/// throws an InputError that names the line. Copy the scanner to look ahead.
class Scanner {
 public:
  /// `text` and `file` must outlive the scanner.
  Scanner(std::string_view text, std::string_view file, int line);

  bool at_end() const { return rest_.empty(); }
  bool at_digit() const;
  bool at(std::string_view symbol) const { return rest_.starts_with(symbol); }

  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  void expect_end() const;

  /// A run of letters, digits, `_`, `%` and `$`, in lower case.
  std::string word();
  /// The word that comes next, or nothing.
  std::string peek_word() const;
  bool accept_word(std::string_view wanted);

  /// A decimal or 0x number, which may have `_` between digits.
  std::uint64_t number(std::uint64_t most = std::numeric_limits<std::uint64_t>::max());
  template <class Unsigned>
  void read(Unsigned& into) {
    into = number(std::numeric_limits<Unsigned>::max());
  }
  /// A string in the form that in_quotes() writes.
  std::string quoted();

  Location where() const { return {std::string(file_), line_}; }
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  void skip(std::size_t characters);
  std::string_view word_ahead() const;

  std::string_view rest_;
  std::string_view file_;
  int line_;
};

/// Calls `visit` for each line that holds more than a comment.
void scan_lines(std::string_view text, std::string_view file,
                const std::function<void(Scanner&)>& visit);

/// The number after `prefix` in a word such as "r12".
std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view word);

/// The text between double quotes, with \", \\ and \xNN as escapes.
std::string in_quotes(std::string_view text);

}  // namespace hgemmsim
