#include "sim/workload/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <optional>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

using Integer = std::int64_t;
/// The result of an integer operation; empty if it overflows.
using Checked = std::optional<Integer>;

Checked checked_add(Integer a, Integer b) {
  return __builtin_add_overflow(a, b, &a) ? Checked{} : a;
}
Checked checked_subtract(Integer a, Integer b) {
  return __builtin_sub_overflow(a, b, &a) ? Checked{} : a;
}
Checked checked_multiply(Integer a, Integer b) {
  return __builtin_mul_overflow(a, b, &a) ? Checked{} : a;
}
Checked floor_remainder(Integer a, Integer b) {
  const Integer rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
Checked floor_divide(Integer a, Integer b) {
  if (b == -1) return checked_subtract(0, a);
  return a / b - (floor_remainder(a, b) != a % b ? 1 : 0);
}
Checked shift_left(Integer a, Integer b) {
  return b < 0 || b > 62 ? Checked{} : checked_multiply(a, Integer{1} << b);
}
Checked shift_right(Integer a, Integer b) { return b < 0 || b > 63 ? Checked{} : a >> b; }
template <class Operation>
Checked bitwise(Integer a, Integer b) {
  return Operation{}(a, b);
}
template <class Relation>
Checked holds(Integer a, Integer b) {
  return Relation{}(a, b) ? 1 : 0;
}

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  Checked (*apply)(Integer, Integer);
  bool divides = false;
};

// Longer operators come before their prefixes: `<<` before `<`.
constexpr std::array<BinaryOperator, 18> kBinaryOperators = {{
    {"||", 1, holds<std::logical_or<>>},
    {"&&", 2, holds<std::logical_and<>>},
    {"|", 3, bitwise<std::bit_or<>>},
    {"^", 4, bitwise<std::bit_xor<>>},
    {"&", 5, bitwise<std::bit_and<>>},
    {"<<", 7, shift_left},
    {">>", 7, shift_right},
    {"==", 6, holds<std::equal_to<>>},
    {"!=", 6, holds<std::not_equal_to<>>},
    {"<=", 6, holds<std::less_equal<>>},
    {">=", 6, holds<std::greater_equal<>>},
    {"<", 6, holds<std::less<>>},
    {">", 6, holds<std::greater<>>},
    {"+", 8, checked_add},
    {"-", 8, checked_subtract},
    {"*", 9, checked_multiply},
    {"/", 9, floor_divide, true},
    {"%", 9, floor_remainder, true},
}};

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const std::vector<WorkloadParam>& params,
                   const Location& where)
      : text_(trim(text)), rest_(text_), params_(params), where_(where) {}

  Number parse() {
    constexpr std::size_t kMaxLength = 1000;  // This also bounds the parser's recursion.
    if (text_.size() > kMaxLength)
      throw InputError(where_, fmt::format("an expression is over {} characters", kMaxLength));
    if (!parse_integer(text_) && text_.find_first_of(".eE") != std::string_view::npos) {
      if (const auto real = parse_real(text_)) return *real;
    }
    if (is_identifier(text_)) return look_up(text_);
    const Integer value = binary(1);
    if (!rest_.empty()) fail(fmt::format("unexpected '{}'", rest_));
    return value;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(where_, fmt::format("in '{}': {}", text_, cause));
  }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_ = trim(rest_.substr(token.size()));
    return true;
  }

  Integer within_range(Checked value) const {
    if (!value) fail("the result does not fit 64 bits");
    return *value;
  }

  Integer binary(int min_precedence) {
    Integer left = operand();
    while (true) {
      const auto next = std::ranges::find_if(kBinaryOperators, [&](const BinaryOperator& op) {
        return rest_.starts_with(op.spelling);
      });
      if (next == kBinaryOperators.end() || next->precedence < min_precedence) return left;
      accept(next->spelling);
      const Integer right = binary(next->precedence + 1);
      if (next->divides && right == 0) fail("division by zero");
      left = within_range(next->apply(left, right));
    }
  }

  Integer operand() {
    if (accept("-")) return within_range(checked_subtract(0, operand()));
    if (accept("+")) return operand();
    if (accept("(")) {
      const Integer value = binary(1);
      if (!accept(")")) fail("a ')' is missing");
      return value;
    }
    const auto end =
        std::ranges::find_if_not(rest_, [](char c) { return is_word_letter(c) || c == '.'; });
    const std::string_view word(rest_.begin(), end);
    if (word.empty())
      fail(rest_.empty() ? "a value is missing" : fmt::format("unexpected '{}'", rest_));
    accept(word);
    if (const auto literal = parse_integer(word)) return *literal;
    if (!is_identifier(word)) fail(fmt::format("'{}' is not a 64-bit integer", word));
    const Number value = look_up(word);
    if (std::holds_alternative<double>(value))
      fail(fmt::format("'{}' is a float, and arithmetic takes integers", word));
    return std::get<Integer>(value);
  }

  Number look_up(std::string_view name) const {
    std::vector<std::string> names;
    for (const WorkloadParam& param : params_) {
      if (param.name == name) return param.value;
      names.push_back(param.name);
    }
    fail(fmt::format("'{}' is not a parameter{}", name, suggest(name, names)));
  }

  std::string_view text_, rest_;
  const std::vector<WorkloadParam>& params_;
  const Location& where_;
};

}  // namespace

double to_double(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string number_text(const Number& number) {
  if (const auto* integer = std::get_if<Integer>(&number)) return std::to_string(*integer);
  const std::string text = fmt::format("{}", std::get<double>(number));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_word_letter);
}

Number evaluate(std::string_view text, const std::vector<WorkloadParam>& params,
                const Location& where) {
  return ExpressionParser(text, params, where).parse();
}

}  // namespace hgemmsim
