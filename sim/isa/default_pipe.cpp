#include "sim/isa/default_pipe.hpp"

#include <algorithm>

#include "sim/isa/opcode_traits.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

Pipe pipe_by_rule(const Instruction& instruction) {
  const PipeRule& rule = traits_of(instruction.opcode).pipe;
  if (rule.deciding_type == nullptr) return rule.of_integers;
  const Type type = instruction.*rule.deciding_type;
  if (type == Type::f64) return Pipe::fp64;
  if (is_half(type)) return Pipe::fp16;
  return is_float(type) ? rule.of_f32 : rule.of_integers;
}

Pipe conversion_pipe(const Instruction& cvt) {
  if (is_integer(cvt.type) && is_integer(cvt.source_type)) return Pipe::alu;
  if (is_packed(cvt.type)) return Pipe::alu;
  if (cvt.type != Type::f32 || cvt.modifiers.to_integral) return Pipe::sfu;
  if (cvt.source_type == Type::f16) return Pipe::fp16;
  return cvt.source_type == Type::bf16 ? Pipe::alu : Pipe::sfu;
}

Pipe move_pipe(const Instruction& mov) {
  if (mov.sources.empty() || mov.sources[0].kind != Operand::Kind::special) return Pipe::alu;
  const auto name = static_cast<SpecialRegister>(mov.sources[0].index);
  const bool clock = name == SpecialRegister::clock || name == SpecialRegister::global_timer;
  return clock ? Pipe::alu : Pipe::special;
}

/// The pipe of an instruction that writes no uniform register.
Pipe vector_pipe(const Instruction& instruction) {
  if (instruction.opcode == Opcode::mov) return move_pipe(instruction);
  if (instruction.opcode == Opcode::cvt) return conversion_pipe(instruction);
  if (instruction.opcode == Opcode::ld && instruction.address.space == Space::constant)
    return Pipe::constant;
  return pipe_by_rule(instruction);
}

}  // namespace

Pipe default_pipe(const Instruction& instruction) {
  const Pipe pipe = vector_pipe(instruction);
  const bool uniform = std::ranges::any_of(instruction.destinations, &Operand::uniform);
  return uniform && pipe != Pipe::special && pipe != Pipe::memory ? Pipe::uniform : pipe;
}

}  // namespace hgemmsim
