#include "sim/frontend/ptx/syntax/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hgemmsim::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool continues_word(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$';
}

}  // namespace

Lexer::Lexer(std::string_view text, const std::string& file) : text_(text), file_(&file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) position_ = kByteOrderMark.size();
  take();
}

Token Lexer::take() {
  const Token taken = next_;
  skip_space();
  const std::size_t start = position_;
  next_.line = line_;
  next_.kind = scan();
  next_.text = text_.substr(start, position_ - start);
  return taken;
}

std::string_view Lexer::take(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take().text;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

void Lexer::skip_past(std::string_view text) {
  while (!at(Token::Kind::end) && !at(text)) take();
  expect(text);
}

void Lexer::skip_braces() {
  const Location opened = where();
  expect("{");
  for (int depth = 1; depth > 0; take()) {
    if (at(Token::Kind::end)) throw InputError(opened, "this '{' is never closed");
    depth += static_cast<int>(at("{")) - static_cast<int>(at("}"));
  }
}

void Lexer::fail(const std::string& cause) const { throw InputError(where(), cause); }

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::end)) fail(fmt::format("expected {}, but the text ends", what));
  const auto first = static_cast<unsigned char>(next_.text.front());
  if (first < ' ' || first > '~') fail(fmt::format("expected {}, not byte {:#04x}", what, first));
  fail(fmt::format("expected {}, not '{}'", what, next_.text.substr(0, 40)));
}

char Lexer::ahead(std::size_t distance) const {
  return position_ + distance < text_.size() ? text_[position_ + distance] : '\0';
}

void Lexer::skip_space() {
  for (;;) {
    if (ahead() == ' ' || (ahead() >= '\t' && ahead() <= '\r')) {
      if (text_[position_++] == '\n') ++line_;
    } else if (ahead() == '/' && ahead(1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (ahead() == '/' && ahead(1) == '*') {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) {
        throw InputError({*file_, line_}, "this comment is never closed");
      }
      line_ += std::count(text_.begin() + position_, text_.begin() + end, '\n');
      position_ = end + 2;
    } else {
      return;
    }
  }
}

Token::Kind Lexer::scan() {
  if (position_ == text_.size()) return Token::Kind::end;
  const char first = ahead();
  const bool follows_word = position_ > 0 && continues_word(text_[position_ - 1]);
  if (is_digit(first) || (first == '.' && is_digit(ahead(1)) && !follows_word)) {
    scan_number();
    return Token::Kind::number;
  }
  if (continues_word(first) || ((first == '%' || first == '.') && continues_word(ahead(1)))) {
    scan_word();
    return first == '.' ? Token::Kind::directive : Token::Kind::word;
  }
  if (first == '"') {
    scan_string();
    return Token::Kind::string;
  }
  position_ += (first == '<' || first == '>') && ahead(1) == first ? 2 : 1;
  return Token::Kind::punctuation;
}

void Lexer::scan_word() {
  for (++position_;; position_ += 2) {
    while (continues_word(ahead())) ++position_;
    if (ahead() != ':' || ahead(1) != ':') return;
  }
}

void Lexer::scan_number() {
  const bool has_prefix = ahead() == '0' && is_letter(ahead(1)) && (ahead(1) | ' ') != 'e';
  while (continues_word(ahead()) || ahead() == '.') {
    const bool signed_exponent =
        !has_prefix && (ahead() | ' ') == 'e' && (ahead(1) == '+' || ahead(1) == '-');
    position_ += signed_exponent ? 2 : 1;
  }
}

void Lexer::scan_string() {
  for (++position_; ahead() != '"'; position_ += ahead() == '\\' ? 2 : 1) {
    if (position_ >= text_.size() || ahead() == '\n') fail("this string is never closed");
  }
  ++position_;
}

}  // namespace hgemmsim::ptx
