#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/passes/fold.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

/// The operand that replaces `reader` when its register is a copy of `source`, with `reader`'s
/// modifiers.
Operand read_through(const Operand& reader, Operand source) {
  if (reader.words < source.words) source = word_of(source, static_cast<int>(reader.value));
  source.invert ^= reader.invert;
  source.negate = reader.negate;
  source.absolute = reader.absolute;
  source.halves = reader.halves;
  if (is_immediate(source) && source.invert) return literal(source.value == 0, Type::pred);
  return source;
}

/// Copy propagation and constant folding, with removal of trivial phis (joined registers).
class Propagation {
 public:
  explicit Propagation(Function& function)
      : function_(function), values_(function), writers_(function.registers.size()) {
    for_each_node(function, [&](const Node& node) {
      for (const Operand& result : node.destinations) {
        if (is_joined(result)) writers_[result.index].push_back(&node);
      }
    });
  }

  /// Simplifies one node. Returns whether it removed a trivial phi, which may make another trivial.
  bool visit(Node& node) {
    for_each_register_read(node, [&](Operand& operand) {
      const bool is_source = &operand != &node.guard && &operand != &node.address.base &&
                             &operand != &node.copy_to.base;
      operand = resolve(operand, !is_source);
    });
    if (is_computation(node)) fold(node, values_);
    return is_copy(node) && is_joined(node.sources[0]) && bypass_join(node);
  }

 private:
  bool is_joined(const Operand& operand) const {
    return is_register(operand) && function_.registers[operand.index].joined;
  }

  /// The operand whose low word equals that of a 64-bit result; absent if there is none. This
  /// recovers a shared address from its generic form.
  static Operand low_word_source(const Node& node) {
    const bool extends = node.opcode == Opcode::cvt && is_wrapping(node) &&
                         is_integer(node.source_type) && type_bits(node.source_type) == 32;
    const bool adds_above = node.opcode == Opcode::add && is_wrapping(node) &&
                            is_immediate(node.sources[1]) && word_of(node.sources[1], 0).value == 0;
    return extends || adds_above ? node.sources[0] : Operand();
  }

  Operand resolve(Operand operand, bool needs_register) const {
    while (const Node* node = values_.definition(operand)) {
      Operand source;
      if (is_copy(*node)) {
        source = node->sources[0];
      } else if (operand.words < node->destinations[0].words && operand.value == 0) {
        source = low_word_source(*node);
      }
      if (!source.present() || is_joined(source) || (needs_register && !is_register(source))) break;
      operand = read_through(operand, source);
    }
    return operand;
  }

  bool bypass_join(Node& reader) const {
    Operand only;
    for (const Node* writer : writers_[reader.sources[0].index]) {
      if (!is_copy(*writer)) return false;
      const Operand value = resolve(writer->sources[0], false);
      if (value == reader.destinations[0]) continue;
      if (only.present() && only != value) return false;
      only = value;
    }
    reader.sources[0] = only;
    return true;
  }

  Function& function_;
  Values values_;
  std::vector<std::vector<const Node*>> writers_;
};

bool is_needless_sync(const Node& node) {
  return node.implied && node.sources[0] == literal(kAllLanes);
}

}  // namespace

void propagate(Function& function) {
  const Dominators dominators(function);
  Propagation propagation(function);
  for (bool again = true; again;) {
    again = false;
    for (const BlockId block : dominators.order()) {
      for (Node& node : function.blocks[block].nodes) again |= propagation.visit(node);
    }
  }
  for (Block& block : function.blocks) block.nodes.remove_if(is_needless_sync);
}

}  // namespace hgemmsim::ptx
