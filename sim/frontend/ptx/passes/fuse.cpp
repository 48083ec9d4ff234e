#include <array>
#include <utility>

#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {
namespace {

bool has_constant_distance(const Node& shift) {
  return is_immediate(shift.sources[1]) && shift.sources[1].value < 31;
}

/// The cvt that makes `value` from a 32-bit integer, or null.
const Node* widening_of(const Operand& value, const Values& values) {
  const Node* node = values.defined_by(Opcode::cvt, value);
  const bool widens = node != nullptr && is_wrapping(*node) && type_bits(node->type) == 64 &&
                      is_integer(node->source_type) && type_bits(node->source_type) == 32;
  return widens ? node : nullptr;
}

/// A 64-bit shift of a widened value is a wide product.
void fuse_widening_shift(Node& shift, const Values& values) {
  const Node* widening = widening_of(shift.sources[0], values);
  if (widening == nullptr || !has_constant_distance(shift)) return;
  rewrite(shift, Opcode::mul, widening->source_type,
          {widening->sources[0], literal(1U << shift.sources[1].value)},
          {.product = Product::wide});
}

/// Fuses an add with the multiply, shift or widening at operand `position` into one mad.
bool fuse_multiply_add(Node& sum, int position, const Values& values) {
  const Operand term = sum.sources[position];
  const Operand addend = sum.sources[1 - position];
  const Node* product = values.defined_by(Opcode::mul, term);
  const Node* shift = values.defined_by(Opcode::shl, term);
  if (product != nullptr && is_wrapping(*product) && type_bits(product->type) == 32) {
    rewrite(sum, Opcode::mad, product->type, {product->sources[0], product->sources[1], addend},
            product->modifiers);
  } else if (shift != nullptr && is_wrapping(*shift) && has_constant_distance(*shift)) {
    rewrite(sum, Opcode::mad, sum.type,
            {shift->sources[0], literal(1U << shift->sources[1].value, sum.type), addend});
  } else if (const Node* widening = widening_of(term, values)) {
    rewrite(sum, Opcode::mad, widening->source_type, {widening->sources[0], literal(1), addend},
            {.product = Product::wide});
  } else {
    return false;
  }
  return true;
}

void fuse_sum(Node& sum, const Values& values) {
  // An operand with a single use is tried first, because its defining node then becomes dead.
  const bool second_first = is_register(sum.sources[1]) && values.readers(sum.sources[1]) == 1;
  const int first = second_first ? 1 : 0;
  if (!fuse_multiply_add(sum, first, values)) fuse_multiply_add(sum, 1 - first, values);
}

struct LogicOperation {
  Opcode opcode;
  Combine combine;
  unsigned (*apply)(unsigned, unsigned);
};

constexpr auto kLogicOperations = std::to_array<LogicOperation>({
    {Opcode::bit_and, Combine::with_and, [](unsigned a, unsigned b) { return a & b; }},
    {Opcode::bit_or, Combine::with_or, [](unsigned a, unsigned b) { return a | b; }},
    {Opcode::bit_xor, Combine::with_xor, [](unsigned a, unsigned b) { return a ^ b; }},
});

bool fuse_comparison(Node& node, const LogicOperation& outer, int position, const Values& values) {
  const Node* test = values.single_use_definition(Opcode::setp, node.sources[position]);
  if (test == nullptr || test->sources.size() != 2) return false;
  rewrite(node, Opcode::setp, test->type,
          {test->sources[0], test->sources[1], node.sources[1 - position]}, test->modifiers);
  node.source_type = test->source_type;
  node.modifiers.combine = outer.combine;
  return true;
}

bool fuse_bitwise(Node& node, const LogicOperation& outer, int position, const Values& values) {
  // The columns of a truth table of three inputs.
  constexpr unsigned kA = 0xf0;
  constexpr unsigned kB = 0xcc;
  constexpr unsigned kC = 0xaa;
  for (const LogicOperation& operation : kLogicOperations) {
    const Node* inner = values.single_use_definition(operation.opcode, node.sources[position]);
    if (inner == nullptr) continue;
    rewrite(node, Opcode::lop3, Type::u32,
            {inner->sources[0], inner->sources[1], node.sources[1 - position],
             literal(outer.apply(operation.apply(kA, kB), kC))});
    return true;
  }
  return false;
}

void fuse_logic(Node& node, const LogicOperation& operation, const Values& values) {
  if (node.type != Type::pred && type_bits(node.type) != 32) return;
  const auto fuse = node.type == Type::pred ? fuse_comparison : fuse_bitwise;
  if (!fuse(node, operation, 1, values)) fuse(node, operation, 0, values);
}

/// Folds a prmt into the half selector (.H0_H0 and so on) of a half-precision operand.
void fuse_half_selection(Node& node, const Values& values) {
  constexpr auto kSelections =
      std::to_array<std::pair<std::uint32_t, HalfSelect>>({{0x1010, HalfSelect::low},
                                                           {kHighHalfTwice, HalfSelect::high},
                                                           {0x1032, HalfSelect::swapped}});
  for (Operand& source : node.sources) {
    const Node* permute = values.definition(source);
    if (permute == nullptr || permute->opcode != Opcode::prmt) continue;
    for (const auto& [selector, halves] : kSelections) {
      if (permute->sources[2] != literal(selector)) continue;
      const bool negate = source.negate;
      source = permute->sources[0];
      source.negate = negate;
      source.halves = halves;
    }
  }
}

void fuse_node(Node& node, const Values& values) {
  if (is_half(node.source_type == Type::none ? node.type : node.source_type)) {
    fuse_half_selection(node, values);
  } else if (node.opcode == Opcode::shl) {
    fuse_widening_shift(node, values);
  } else if (node.opcode == Opcode::add && is_wrapping(node)) {
    fuse_sum(node, values);
  }
  for (const LogicOperation& operation : kLogicOperations) {
    if (node.opcode == operation.opcode) fuse_logic(node, operation, values);
  }
}

}  // namespace

void fuse_nodes(Function& function) {
  const Values values(function);
  const Dominators dominators(function);
  for (const BlockId block : dominators.order()) {
    for (Node& node : function.blocks[block].nodes) {
      if (is_computation(node)) fuse_node(node, values);
    }
  }
}

}  // namespace hgemmsim::ptx
