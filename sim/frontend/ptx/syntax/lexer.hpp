#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/error.hpp"

namespace hgemmsim::ptx {

struct Token {
  /// A directive is any word that starts with a dot, so `ld.global.f32` is three tokens.
  enum class Kind : std::uint8_t { end, word, directive, number, string, punctuation };

  Kind kind = Kind::end;
  std::string_view text;
  int line = 1;
};

/// Splits PTX into tokens on demand. Copying a lexer saves its position. The text and the file's
/// name must outlive it. Every failure is an InputError with a location.
class Lexer {
 public:
  Lexer(std::string_view text, const std::string& file);

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }
  Location where() const { return {*file_, next_.line}; }

  Token take();
  /// Takes a token that must be of this kind, and returns its text. `what` names it in the error.
  std::string_view take(Token::Kind kind, std::string_view what);
  bool accept(std::string_view text);
  void expect(std::string_view text);

  void skip_past(std::string_view text);
  /// Skips from an opening brace to just after its partner.
  void skip_braces();

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  char ahead(std::size_t distance = 0) const;
  void skip_space();
  Token::Kind scan();
  void scan_word();
  void scan_number();
  void scan_string();

  std::string_view text_;
  const std::string* file_;
  std::size_t position_ = 0;
  int line_ = 1;
  Token next_;
};

}  // namespace hgemmsim::ptx
