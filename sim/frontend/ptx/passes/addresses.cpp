#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {
namespace {

/// The maximum depth of the expression tree that is searched for constants.
constexpr int kSplitDepth = 6;

struct Split {
  Operand variable;
  std::uint64_t constant = 0;
};

/// Reassociates an address into a variable part, which it recomputes, and a constant offset.
/// Addresses that differ only in their constants then share one register.
class Splitter {
 public:
  Splitter(const Values& values, Builder& build, Type type)
      : values_(values), build_(build), type_(type) {}

  Split split(const Operand& value, int depth) {
    if (is_immediate(value)) return {literal(0, type_), value.value};
    const Node* node = values_.definition(value);
    if (node == nullptr || depth == 0 || value.value != 0 || !is_wrapping(*node)) return {value};
    const Split parts = split_result(*node, depth - 1);
    return truncate_to(type_, parts.constant) == 0 ? Split{value} : parts;
  }

 private:
  /// The low word of a sum or a product depends only on the low words of its operands.
  Operand source(const Node& node, int position) const {
    const Operand& operand = node.sources[position];
    return operand.words > type_words(type_) ? word_of(operand, 0) : operand;
  }

  /// Splits a node's result. The constant is 0 if there is none to extract.
  Split split_result(const Node& node, int depth) {
    switch (node.opcode) {
      case Opcode::mov:
        return is_immediate(node.sources[0]) ? split(source(node, 0), depth) : Split();
      case Opcode::add:
        return sum(split(source(node, 0), depth), source(node, 1), depth);
      case Opcode::shl:
        return shifted(node, depth);
      case Opcode::mul:
        return product(node, depth);
      case Opcode::mad:
        return sum(product(node, depth), source(node, 2), depth);
      default:
        return {};
    }
  }

  Split sum(const Split& a, const Operand& addend, int depth) {
    const Split b = split(addend, depth);
    return {build_.add(a.variable, b.variable, type_), a.constant + b.constant};
  }

  Split shifted(const Node& node, int depth) {
    const Operand& distance = node.sources[1];
    if (!is_immediate(distance) || distance.value >= 32) return {};
    const Split inner = split(source(node, 0), depth);
    return {build_.compute(Opcode::shl, type_, {inner.variable, distance}),
            inner.constant << distance.value};
  }

  Split product(const Node& node, int depth) {
    if (node.modifiers.product == Product::wide && type_ == Type::u64) {
      // The operands wrap before they are widened, so no constant can be extracted from them.
      return {build_.compute(Opcode::mul, node.type, {node.sources[0], node.sources[1]},
                             node.modifiers)};
    }
    const Operand factor = source(node, 1);
    const Split inner =
        is_immediate(factor) ? split(source(node, 0), depth) : Split{source(node, 0)};
    return {build_.compute(Opcode::mul, type_, {inner.variable, factor}),
            inner.constant * factor.value};
  }

  const Values& values_;
  Builder& build_;
  Type type_;
};

void fold_offset(Address& address, const Values& values, Builder& build) {
  if (!address.base.present()) return;
  const Type type = unsigned_type(32 * address.base.words);
  const auto [variable, constant] = Splitter(values, build, type).split(address.base, kSplitDepth);
  address.base = is_immediate(variable) ? Operand() : variable;
  address.offset = static_cast<std::int64_t>(
      extend_from(type == Type::u32 ? Type::s32 : Type::s64, address.offset + constant));
}

}  // namespace

void fold_address_offsets(Function& function) {
  const Values values(function);
  for (Block& block : function.blocks) {
    for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
      Builder build(function, block.nodes, node, *node);
      fold_offset(node->address, values, build);
      fold_offset(node->copy_to, values, build);
    }
  }
}

}  // namespace hgemmsim::ptx
