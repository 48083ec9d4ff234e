#include "sim/frontend/ptx/syntax/term.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>
#include <string>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kMaxTermDepth = 64;

struct BinaryOperator {
  std::string_view text;
  int precedence;
  std::uint64_t (*apply)(std::uint64_t, std::uint64_t);
};

std::uint64_t signed_quotient(std::uint64_t a, std::uint64_t b) {
  const auto divisor = static_cast<std::int64_t>(b);
  return divisor == -1 ? -a : static_cast<std::int64_t>(a) / divisor;
}

std::uint64_t signed_shift(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::int64_t>(a) >> (b & 63);
}

constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"|", 1, [](auto a, auto b) { return a | b; }},
    {"^", 2, [](auto a, auto b) { return a ^ b; }},
    {"&", 3, [](auto a, auto b) { return a & b; }},
    {"<<", 4, [](auto a, auto b) { return a << (b & 63); }},
    {">>", 4, signed_shift},
    {"+", 5, [](auto a, auto b) { return a + b; }},
    {"-", 5, [](auto a, auto b) { return a - b; }},
    {"*", 6, [](auto a, auto b) { return a * b; }},
    {"/", 6, signed_quotient},
    {"%", 6, [](auto a, auto b) { return a % b; }},
});

std::optional<Term> in_base(Term::Kind kind, std::string_view digits, int base) {
  Term term{.kind = kind};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, term.value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return term;
}

std::optional<Term> number_from(std::string_view text) {
  const std::string prefix = to_lower(text.substr(0, 2));
  if (prefix == "0f" && text.size() == 10) return in_base(Term::Kind::f32, text.substr(2), 16);
  if (prefix == "0d" && text.size() == 18) return in_base(Term::Kind::f64, text.substr(2), 16);
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == "0x") return in_base(Term::Kind::integer, text.substr(2), 16);
  if (prefix == "0b") return in_base(Term::Kind::integer, text.substr(2), 2);
  if (text.find_first_of(".eE") == std::string_view::npos) {
    return in_base(Term::Kind::integer, text, text.starts_with('0') ? 8 : 10);
  }
  const std::optional<double> real = parse_real(text);
  if (!real) return std::nullopt;
  return Term{.kind = Term::Kind::f64, .value = std::bit_cast<std::uint64_t>(*real)};
}

Term negated(const Term& term) {
  switch (term.kind) {
    case Term::Kind::integer:
      return {.kind = term.kind, .value = -term.value};
    case Term::Kind::f32:
      return {.kind = term.kind, .value = term.value ^ 1U << 31};
    case Term::Kind::f64:
      return {.kind = term.kind, .value = term.value ^ 1ULL << 63};
    default:
      return {};
  }
}

/// A precedence-climbing parser for operands and constant expressions.
class TermParser {
 public:
  explicit TermParser(Lexer& lexer) : lexer_(lexer) {}

  Term expression(int min_precedence = 1) {
    Term left = operand();
    for (;;) {
      const auto found =
          std::find_if(kBinaryOperators.begin(), kBinaryOperators.end(),
                       [&](const BinaryOperator& entry) { return lexer_.at(entry.text); });
      if (found == kBinaryOperators.end() || found->precedence < min_precedence) return left;
      lexer_.take();
      left = combine(left, *found, expression(found->precedence + 1));
    }
  }

  Term number() {
    const std::optional<Term> term = number_from(lexer_.peek().text);
    if (!term) lexer_.fail_expecting("a number of at most 64 bits");
    lexer_.take();
    return *term;
  }

 private:
  Term combine(Term left, const BinaryOperator& operation, const Term& right) const {
    const std::string_view sign = operation.text;
    if (sign == "|" && left.kind == Term::Kind::name && right.kind == Term::Kind::name) {
      return {.kind = Term::Kind::pair, .items = {left, right}};
    }
    const bool offsets_name = left.kind == Term::Kind::name && (sign == "+" || sign == "-");
    if (right.kind != Term::Kind::integer) return {};
    if (left.kind != Term::Kind::integer && !offsets_name) return {};
    if (right.value == 0 && (sign == "/" || sign == "%")) lexer_.fail("division by zero");
    left.value = operation.apply(left.value, right.value);
    return left;
  }

  Term operand() {
    if (++depth_ > kMaxTermDepth) {
      lexer_.fail(fmt::format("an operand is nested more than {} deep", kMaxTermDepth));
    }
    Term term = unary();
    --depth_;
    return term;
  }

  Term unary() {
    if (lexer_.accept("+")) return operand();
    if (lexer_.accept("-")) return negated(operand());
    if (!lexer_.at("!") && !lexer_.at("~")) return primary();
    const bool logical = lexer_.take().text == "!";
    Term term = operand();
    if (term.kind == Term::Kind::integer) {
      term.value = logical ? static_cast<std::uint64_t>(term.value == 0) : ~term.value;
      return term;
    }
    term.inverted = !term.inverted;
    return logical && term.kind == Term::Kind::name ? term : Term{};
  }

  Term primary() {
    if (lexer_.accept("[")) return list(Term::Kind::address, "]");
    if (lexer_.accept("{")) return list(Term::Kind::vector, "}");
    if (lexer_.accept("(")) {
      const Term inner = list(Term::Kind::other, ")");
      return inner.items.size() == 1 ? inner.items.front() : inner;
    }
    if (!lexer_.at(Token::Kind::number)) return name();
    Term term = number();
    if (!lexer_.at("(")) return term;
    operand();  // One byte of an address: 0xff00(name).
    return {};
  }

  Term name() {
    Term term{.kind = Term::Kind::name, .name = lexer_.take(Token::Kind::word, "an operand")};
    if (term.name == "WARP_SZ") return {.kind = Term::Kind::integer, .value = 32};
    if (term.name == "generic" && lexer_.at("(")) {
      term = operand();
      term.generic = true;
    } else if (lexer_.at(Token::Kind::directive)) {
      term.component = lexer_.take().text;
    }
    return term;
  }

  Term list(Term::Kind kind, std::string_view closer) {
    Term term{.kind = kind};
    if (lexer_.accept(closer)) return term;
    do {
      term.items.push_back(expression());
    } while (lexer_.accept(","));
    lexer_.expect(closer);
    return term;
  }

  Lexer& lexer_;
  int depth_ = 0;
};

std::uint64_t within(const Term& term, std::uint64_t limit, std::string_view what,
                     const Location& where) {
  if (term.kind != Term::Kind::integer || term.value > limit) {
    throw InputError(
        where, fmt::format("{} must be a whole number from 0 to {}", what, with_commas(limit)));
  }
  return term.value;
}

double real_value(const Term& term) {
  if (term.kind == Term::Kind::f64) return std::bit_cast<double>(term.value);
  if (term.kind == Term::Kind::integer) return static_cast<std::int64_t>(term.value);
  return std::bit_cast<float>(static_cast<std::uint32_t>(term.value));
}

}  // namespace

Term parse_term(Lexer& lexer) { return TermParser(lexer).expression(); }

std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit) {
  const Location where = lexer.where();
  return within(parse_term(lexer), limit, what, where);
}

std::uint32_t parse_index(Lexer& lexer, std::string_view what) {
  if (!lexer.at(Token::Kind::number)) lexer.fail_expecting(what);
  const Location where = lexer.where();
  return within(TermParser(lexer).number(), std::numeric_limits<std::int32_t>::max(), what, where);
}

std::optional<std::uint64_t> literal_bits(const Term& term, Type type) {
  if (term.kind > Term::Kind::f64) return std::nullopt;
  const bool integer = term.kind == Term::Kind::integer;
  if (integer && type == Type::pred) return term.value != 0;
  if (integer && type != Type::f32 && type != Type::f64) return truncate_to(type, term.value);
  if (type_bits(type) == 64) return std::bit_cast<std::uint64_t>(real_value(term));
  if (type_bits(type) != 32) return std::nullopt;
  if (term.kind == Term::Kind::f32) return term.value;
  return std::bit_cast<std::uint32_t>(static_cast<float>(real_value(term)));
}

Type type_named(std::string_view suffix) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, Type>>({
      {".pred", Type::pred},     {".b8", Type::u8},         {".u8", Type::u8},
      {".s8", Type::s8},         {".b16", Type::u16},       {".u16", Type::u16},
      {".s16", Type::s16},       {".b32", Type::u32},       {".u32", Type::u32},
      {".s32", Type::s32},       {".b64", Type::u64},       {".u64", Type::u64},
      {".s64", Type::s64},       {".f16", Type::f16},       {".f16x2", Type::f16x2},
      {".bf16", Type::bf16},     {".bf16x2", Type::bf16x2}, {".tf32", Type::tf32},
      {".f32", Type::f32},       {".f64", Type::f64},       {".u4", Type::u4},
      {".s4", Type::s4},         {".u16x2", Type::u16x2},   {".s16x2", Type::s16x2},
      {".e4m3", Type::e4m3},     {".e5m2", Type::e5m2},     {".e4m3x2", Type::e4m3x2},
      {".e5m2x2", Type::e5m2x2}, {".f32x2", Type::f32x2},
  });
  for (const auto& [name, type] : kNames) {
    if (name == suffix) return type;
  }
  return Type::none;
}

}  // namespace hgemmsim::ptx
