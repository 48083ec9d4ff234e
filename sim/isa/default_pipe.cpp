#include "sim/isa/default_pipe.hpp"

#include <algorithm>

#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

Pipe arithmetic_pipe(Type type, Pipe of_integers, Pipe of_f32) {
  if (type == Type::f64) return Pipe::fp64;
  if (is_half(type)) return Pipe::fp16;
  return is_float(type) ? of_f32 : of_integers;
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

Pipe vector_pipe(const Instruction& instruction) {
  using enum Opcode;
  switch (instruction.opcode) {
    case mov:
      return move_pipe(instruction);
    case cvt:
      return conversion_pipe(instruction);
    case add:
    case sub:
    case neg:
    case abs:
      return arithmetic_pipe(instruction.type, Pipe::alu, Pipe::fp32);
    case mul:
    case mad:
    case fma:
    case imad:
    case dp4a:
    case dp2a:
      return arithmetic_pipe(instruction.type, Pipe::imad, Pipe::fp32);
    case pick:
    case min:
    case max:
      return arithmetic_pipe(instruction.type, Pipe::alu, Pipe::alu);
    case setp:
    case set:
      return arithmetic_pipe(instruction.source_type, Pipe::alu, Pipe::alu);
    case div:
    case rem:
    case rcp:
    case sqrt:
    case rsqrt:
    case ex2:
    case lg2:
    case sin:
    case cos:
    case tanh:
    case bfind:
    case bfind_shift:
    case brev:
    case clz:
    case popc:
    case fchk:
      return Pipe::sfu;
    case ld:
      return instruction.address.space == Space::constant ? Pipe::constant : Pipe::memory;
    case st:
    case atom:
    case ldmatrix:
    case cp_async:
    case cp_async_commit:
    case fence:
    case invalidate_l1:
    case shfl:
    case match:
    case redux:
    case movmatrix:
    case stmatrix:
    case mbarrier_init:
    case mbarrier_arrive:
    case mbarrier_try:
    case mbarrier_test:
    case cp_bulk:
    case cp_tensor:
      return Pipe::memory;
    case mma:
    case wgmma:
      return Pipe::tensor;
    case nop:
    case system_call:
    case wait_counter:
    case cp_bulk_commit:
    case cp_bulk_wait:
    case wgmma_commit:
    case wgmma_wait:
    case cluster_arrive:
    case cluster_wait:
    case setmaxnreg:
      return Pipe::branch;
    default:
      return instruction.opcode >= bra ? Pipe::branch : Pipe::alu;
  }
}

}  // namespace

Pipe default_pipe(const Instruction& instruction) {
  const Pipe pipe = vector_pipe(instruction);
  const bool uniform = std::ranges::any_of(instruction.destinations, &Operand::uniform);
  return uniform && pipe != Pipe::special && pipe != Pipe::memory ? Pipe::uniform : pipe;
}

}  // namespace hgemmsim
