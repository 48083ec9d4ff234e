// FMA contraction. ptxas contracts a multiply only if that removes it: all its uses must be adds or
// subtracts in the same block. Multiplies with one use go first, and of two in one add, the first.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "sim/base/half.hpp"
#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {
namespace {

/// An operand of an add that is the result of a multiply.
struct Summand {
  const Node* product;
  const Node* negation;  ///< A neg between the multiply and the add, or null.
};

/// ptxas removes a multiply by one before contraction.
bool multiplies_by_one(const Node& product) {
  if (product.type != Type::f32 && product.type != Type::f16) return false;
  const Operand one =
      literal(product.type == Type::f32 ? std::bit_cast<std::uint32_t>(1.0F) : float_to_half(1));
  return std::ranges::count(product.sources, one) != 0;
}

std::optional<Summand> product_in(const Node& sum, int position, const Values& values) {
  if (!sum.may_contract || sum.opcode == Opcode::mul || sum.sources[0] == sum.sources[1])
    return std::nullopt;
  const Node* negation = values.single_use_definition(Opcode::neg, sum.sources[position]);
  const Node* product = values.defined_by(
      Opcode::mul, negation != nullptr ? negation->sources[0] : sum.sources[position]);
  if (product == nullptr || !product->may_contract || product->type != sum.type ||
      product->modifiers.saturate || multiplies_by_one(*product) ||
      product->modifiers.flush_to_zero != sum.modifiers.flush_to_zero ||
      (negation != nullptr && negation->type != sum.type)) {
    return std::nullopt;
  }
  return Summand{product, negation};
}

void contract(Node& sum, int position, const Summand& summand) {
  const bool subtracts = sum.opcode == Opcode::sub;
  Operands sources = summand.product->sources;
  sources[0].negate = (summand.negation != nullptr) != (subtracts && position == 1);
  sources.push_back(sum.sources[1 - position]);
  sources[2].negate = subtracts && position == 0;
  rewrite(sum, Opcode::fma, sum.type, sources, sum.modifiers);
}

void contract_block(Nodes& nodes, const Values& values) {
  // For each multiply of the block, the number of uses that cannot be contracted.
  std::unordered_map<const Node*, std::uint32_t> other_readers;
  const auto local_product = [&](const Node& sum, int position) {
    const std::optional<Summand> summand = product_in(sum, position, values);
    return summand && other_readers.contains(summand->product) ? summand : std::nullopt;
  };
  for (const Node& node : nodes) {
    if (node.opcode == Opcode::mul) other_readers[&node] = values.readers(node.destinations[0]);
    for (const int position : {0, 1}) {
      if (const auto summand = local_product(node, position)) --other_readers[summand->product];
    }
  }
  const auto try_contract = [&](Node& sum, int position, bool single) {
    const std::optional<Summand> summand = local_product(sum, position);
    if (!summand || other_readers[summand->product] != 0) return;
    if (single && values.readers(summand->product->destinations[0]) != 1) return;
    if (const auto addend = local_product(sum, 1 - position)) ++other_readers[addend->product];
    contract(sum, position, *summand);
  };
  for (const bool single : {true, false}) {
    for (Node& sum : nodes) {
      for (const int position : {0, 1}) try_contract(sum, position, single);
    }
  }
}

/// The argument of an approximate function if it is constant, looking through the scaling that
/// lowering added.
std::optional<float> constant_argument(const Node& function, const Values& values) {
  Operand argument = function.sources[0];
  const Node* scaling = values.definition(argument);
  if (scaling != nullptr && scaling->text.data() == function.text.data())
    argument = scaling->sources[scaling->opcode == Opcode::selp ? 1 : 0];
  if (!is_immediate(argument)) return std::nullopt;
  return std::bit_cast<float>(static_cast<std::uint32_t>(argument.value));
}

/// The exact result of a function; none for arguments that the lowered sequence would rescale.
std::optional<double> exact_value(Opcode function, double x) {
  if (function == Opcode::ex2)
    return std::abs(x) < 126 ? std::optional(std::exp2(x)) : std::nullopt;
  if (std::isnan(x) || std::abs(x) < 0x1p-126 || std::abs(x) > 0x1p126) return std::nullopt;
  if (function == Opcode::rcp) return 1 / x;
  if (x < 0) return std::nullopt;
  if (function == Opcode::lg2) return std::log2(x);
  if (function == Opcode::sqrt) return std::sqrt(x);
  return function == Opcode::rsqrt ? std::optional(1 / std::sqrt(x)) : std::nullopt;
}

}  // namespace

void evaluate_constant_functions(Function& function) {
  const Values values(function);
  for_each_node(function, [&](Node& node) {
    if (!node.modifiers.approximate || node.type != Type::f32) return;
    const std::optional<float> x = constant_argument(node, values);
    if (const std::optional<double> y = x ? exact_value(node.opcode, *x) : std::nullopt)
      rewrite_as_copy(node, literal(std::bit_cast<std::uint32_t>(static_cast<float>(*y))));
  });
}

void contract_multiply_adds(Function& function) {
  const Values values(function);
  for (Block& block : function.blocks) contract_block(block.nodes, values);
}

}  // namespace hgemmsim::ptx
