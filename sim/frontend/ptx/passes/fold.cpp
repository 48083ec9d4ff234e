#include "sim/frontend/ptx/passes/fold.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "sim/base/half.hpp"
#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"

namespace hgemmsim::ptx {
namespace {

bool equals(const Operand& operand, std::uint64_t value) {
  return is_immediate(operand) && operand.value == value;
}

Type result_type(const Node& node) {
  return node.modifiers.product == Product::wide ? widened(node.type) : node.type;
}

std::optional<std::uint64_t> evaluate(const Node& node) {
  if (!std::all_of(node.sources.begin(), node.sources.end(), is_immediate)) return std::nullopt;
  const std::uint64_t a = extend_from(node.type, node.sources[0].value);
  const std::uint64_t b = extend_from(node.type, node.sources.back().value);
  const bool in_range = node.sources.back().value < static_cast<unsigned>(type_bits(node.type));
  switch (node.opcode) {
    case Opcode::add:
      return a + b;
    case Opcode::mul:
      return a * b;
    case Opcode::bit_and:
      return a & b;
    case Opcode::bit_or:
      return a | b;
    case Opcode::bit_xor:
      return a ^ b;
    case Opcode::shl:
      return in_range ? a << b : 0;
    case Opcode::shr:
      return in_range && !is_signed_integer(node.type) ? std::optional(a >> b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

/// The operand that an operation with a neutral or absorbing second operand gives.
std::optional<Operand> trivial_result(const Node& node) {
  const Operand& first = node.sources.front();
  const Operand& second = node.sources.back();
  const bool zero = equals(second, 0);
  switch (node.opcode) {
    case Opcode::add:
    case Opcode::bit_or:
    case Opcode::bit_xor:
    case Opcode::shl:
    case Opcode::shr:
      return zero ? std::optional(first) : std::nullopt;
    case Opcode::mul:
      if (equals(second, 1) && node.modifiers.product == Product::low) return first;
      return zero ? std::optional(literal(0, result_type(node))) : std::nullopt;
    case Opcode::bit_and:
      if (equals(second, truncate_to(node.type, ~0ULL))) return first;
      return zero ? std::optional(second) : std::nullopt;
    default:
      return std::nullopt;
  }
}

void fold_integers(Node& node) {
  constexpr std::array kCommutative = {Opcode::add,     Opcode::mul,    Opcode::mad,
                                       Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor};
  Operands& sources = node.sources;
  if (std::count(kCommutative.begin(), kCommutative.end(), node.opcode) > 0 &&
      is_immediate(sources[0])) {
    std::swap(sources[0], sources[1]);
  }
  if (node.opcode == Opcode::sub && is_immediate(sources[1])) {
    rewrite(node, Opcode::add, node.type, {sources[0], literal(-sources[1].value, node.type)});
  } else if (node.opcode == Opcode::mad && equals(sources[2], 0)) {
    rewrite(node, Opcode::mul, node.type, {sources[0], sources[1]}, node.modifiers);
  }
  if (const std::optional<std::uint64_t> value = evaluate(node)) {
    rewrite_as_copy(node, literal(*value, result_type(node)));
  } else if (const std::optional<Operand> same = trivial_result(node)) {
    rewrite_as_copy(node, *same);
  }
}

void fold_conversion(Node& node) {
  const Operand source = node.sources[0];
  if (node.modifiers != Modifiers() || !is_plain(source)) return;
  if (is_integer(node.type) && is_integer(node.source_type)) {
    if (is_immediate(source)) {
      rewrite_as_copy(node, literal(extend_from(node.source_type, source.value), node.type));
    } else if (type_bits(node.type) <= type_bits(node.source_type)) {
      rewrite_as_copy(node, source.words > type_words(node.type) ? word_of(source, 0) : source);
    }
  } else if (node.type == Type::f16 && node.source_type == Type::f32 && is_immediate(source)) {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(source.value));
    rewrite_as_copy(node, literal(float_to_half(value)));
  }
}

/// Folds a comparison of a select between two constants to the select's predicate. Inline assembly
/// often returns a predicate in that form.
void fold_comparison(Node& node, const Values& values) {
  const Compare how = node.modifiers.compare;
  if (node.sources.size() != 2 || node.destinations.size() != 1 || !is_integer(node.source_type) ||
      (how != Compare::eq && how != Compare::ne) || !is_immediate(node.sources[1])) {
    return;
  }
  const Node* choice = values.defined_by(Opcode::selp, node.sources[0]);
  if (choice == nullptr || !is_immediate(choice->sources[0]) || !is_immediate(choice->sources[1])) {
    return;
  }
  const auto holds = [&](int arm) {
    const std::uint64_t difference = choice->sources[arm].value ^ node.sources[1].value;
    return (truncate_to(node.source_type, difference) == 0) == (how == Compare::eq);
  };
  const Operand& condition = choice->sources[2];
  if (holds(0) == holds(1) || !is_register(condition)) return;
  rewrite_as_copy(node, holds(0) ? condition : inverted(condition));
}

struct Byte {
  Operand word;
  unsigned position = 0;
};

/// Whether a prmt only moves bytes, in a known way.
bool moves_bytes(const Node& permute) {
  return is_immediate(permute.sources[2]) && (permute.sources[2].value & 0x8888) == 0;
}

Byte byte_of(const Node& permute, unsigned position) {
  const unsigned choice = permute.sources[2].value >> 4 * position & 7;
  return {permute.sources[choice / 4], choice % 4};
}

/// Composes a prmt with the prmts that feed it, as when an unpacked word's halves are packed again.
void fold_permutation(Node& node, const Values& values) {
  Operands words;
  std::uint32_t selector = 0;
  std::uint32_t constant = 0;
  for (unsigned position = 0; position < 4; ++position) {
    Byte byte = byte_of(node, position);
    const Node* inner = values.defined_by(Opcode::prmt, byte.word);
    if (inner != nullptr && moves_bytes(*inner)) byte = byte_of(*inner, byte.position);
    const std::size_t which = std::find(words.begin(), words.end(), byte.word) - words.begin();
    if (which == words.size()) words.push_back(byte.word);
    selector |= (4 * which + byte.position) << 4 * position;
    constant |= (byte.word.value >> 8 * byte.position & 0xff) << 8 * position;
  }
  if (std::all_of(words.begin(), words.end(), is_immediate)) {
    rewrite_as_copy(node, literal(constant));
  } else if (selector == 0x3210) {
    rewrite_as_copy(node, words[0]);
  } else if (words.size() <= 2) {
    node.sources = {words.front(), words.back(), literal(selector)};
  }
}

}  // namespace

void fold(Node& node, const Values& values) {
  if (node.opcode == Opcode::cvt) {
    fold_conversion(node);
  } else if (node.opcode == Opcode::setp) {
    fold_comparison(node, values);
  } else if (node.opcode == Opcode::prmt) {
    if (moves_bytes(node)) fold_permutation(node, values);
  } else if (node.opcode == Opcode::bit_not && node.type == Type::pred) {
    rewrite_as_copy(node, inverted(node.sources[0]));
  } else if (is_wrapping(node)) {
    fold_integers(node);
  }
}

}  // namespace hgemmsim::ptx
