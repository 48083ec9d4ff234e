#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

Operand word_of(Operand operand, int word) {
  operand.words = 1;
  if (is_immediate(operand)) {
    operand.value = static_cast<std::uint32_t>(operand.value >> 32 * word);
  } else {
    operand.value += operand.kind == Operand::Kind::constant ? 4 * word : word;
  }
  return operand;
}

bool is_copy(const Node& node) {
  return node.opcode == Opcode::mov && !node.guard.present() &&
         node.sources[0].kind != Operand::Kind::special;
}

bool reads_clock(const Node& node) {
  if (node.opcode != Opcode::mov || node.sources[0].kind != Operand::Kind::special) return false;
  const auto name = static_cast<SpecialRegister>(node.sources[0].index);
  return name == SpecialRegister::clock || name == SpecialRegister::global_timer;
}

bool is_computation(const Node& node) {
  return class_of(node.opcode) == OpcodeClass::computation && !reads_clock(node);
}

bool has_side_effect(const Node& node) {
  return node.destinations.empty() || node.is_volatile || node.opcode == Opcode::atom ||
         node.opcode == Opcode::system_call || is_asynchronous(node.opcode);
}

}  // namespace hgemmsim::ptx
