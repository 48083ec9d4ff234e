#pragma once

#include <cstdint>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

using Operands = std::vector<Operand>;

/// prmt selectors.
constexpr std::uint32_t kHighHalfTwice = 0x3232;
constexpr std::uint32_t kBothLowHalves = 0x5410;

/// An immediate of `type`.
Operand literal(std::uint64_t value, Type type = Type::u32);

inline Operand inverted(Operand predicate) {
  predicate.invert = !predicate.invert;
  return predicate;
}

/// Turns `node` into another operation with the same guard, destinations and source location.
void rewrite(Node& node, Opcode opcode, Type type, Operands sources, Modifiers modifiers = {});
void rewrite_as_copy(Node& node, const Operand& source);

/// The IR builder: inserts nodes before one position. Functions that return an operand put their
/// result in a new register, and work on 32 bits unless they take a type.
class Builder {
 public:
  /// New nodes get the source lines of `origin`, which must outlive the builder.
  Builder(Function& function, Nodes& nodes, Nodes::iterator position, const Node& origin)
      : function_(function), nodes_(nodes), position_(position), origin_(origin) {}

  Operand temporary(Type type);
  Operands temporaries(std::size_t count);

  Node& emit(Opcode opcode, Type type = Type::none, Operands destinations = {},
             Operands sources = {});
  Operand compute(Opcode opcode, Type type, Operands sources, Modifiers modifiers = {});
  void copy(const Operand& destination, const Operand& source);

  Operand special(SpecialRegister name);
  Operand add(const Operand& a, const Operand& b, Type type = Type::u32);
  Operand multiply_add(const Operand& a, const Operand& b, const Operand& c);
  /// `base` + `index` * `scale`, where `base` has 32 or 64 bits and the others are unsigned.
  Operand offset(const Operand& base, const Operand& index, const Operand& scale);
  Operand mask(const Operand& a, std::uint32_t bits);
  Operand shift_left(const Operand& a, int distance);
  Operand shift_right(const Operand& a, int distance);
  Operand permute(const Operand& a, const Operand& b, std::uint32_t selector);
  Operand compare(Compare how, Type type, const Operand& a, const Operand& b);
  Operand select(const Operand& condition, const Operand& if_true, const Operand& if_false);
  Operand convert(Type to, Type from, const Operand& a, Modifiers modifiers = {});
  /// Two f32 values rounded to the halves of one register.
  Operand round_pair(const Operand& low, const Operand& high);
  /// The low (0) or high (1) half of a register as f32.
  Operand widen_half(const Operand& pair, int half);
  Operand shuffle(const Operand& a, const Operand& lane);

  /// Extracts element `index`, of `bytes` <= 4, from a list of words. The higher bits are not
  /// cleared.
  Operand element(const Operands& words, int index, int bytes);
  /// Packs elements of `bytes` <= 4 into words, first element lowest.
  Operands pack(Operands elements, int bytes);
  Operand join_words(const Operand& low, const Operand& high);

 private:
  Function& function_;
  Nodes& nodes_;
  Nodes::iterator position_;
  const Node& origin_;
};

}  // namespace hgemmsim::ptx
