#pragma once

#include <array>
#include <optional>

#include "sim/isa/features.hpp"
#include "sim/isa/instruction.hpp"

// The columns of opcodes.def.
namespace hgemmsim {

enum class OpcodeClass : std::uint8_t {
  nop,
  computation,    ///< Each lane computes registers from its own operands.
  memory_access,  ///< Each lane has an address.
  ordering,       ///< Fences and waits, which affect timing and no value.
  system_call,
  collective,  ///< A lane's result depends on other lanes.
  /// mbarriers, bulk copies, wgmma, tcgen05, the cluster barrier and setmaxnreg. They access shared
  /// memory in the background, or wait for what does, so no memory access may be moved past them.
  asynchronous,
  control,  ///< Branches and barriers, which decide where and when lanes continue.
};

/// The function of sim/functional, decode_NAME, that turns an instruction into executable steps.
enum class Decoder : std::uint8_t {
  none,        ///< The instruction computes no value.
  arithmetic,  ///< decode_float or decode_integer, by the instruction's type.
  integer,
  bits,
  packed,
  conversion,
  special_function,
  predicate,
  collective,
  access,
  system_call,
  mbarrier,
  bulk_copy,
  wgmma,
  tensor_memory,
  tcgen05_mma,
};

/// How an operation's pipe follows from its types. Where a type decides, f16 and bf16 go to
/// Pipe::fp16 and f64 goes to Pipe::fp64.
struct PipeRule {
  Pipe of_integers;
  Pipe of_f32 = of_integers;
  Type Instruction::*deciding_type = nullptr;  ///< Null if every type uses `of_integers`.
};

struct OpcodeTraits {
  OpcodeClass opcode_class;
  PipeRule pipe;
  std::optional<Feature> feature;
  Decoder decoder;
  /// Whether the text form's first operand is the destination, or the destinations between braces.
  /// Other operations list any that they have in the annotation `writes`.
  bool starts_with_result;
};

inline constexpr auto kOpcodeTraits = [] {
  using enum Feature;
  using enum Pipe;
  constexpr std::nullopt_t none = std::nullopt;
  constexpr bool result = true;
  constexpr bool no_result = false;
  const auto by_type = [](Pipe of_integers, Pipe of_f32) {
    return PipeRule{of_integers, of_f32, &Instruction::type};
  };
  const auto by_source_type = [](Pipe of_integers, Pipe of_f32) {
    return PipeRule{of_integers, of_f32, &Instruction::source_type};
  };
  return std::to_array<OpcodeTraits>({
#define HGEMMSIM_OPCODE(name, spelling, opcode_class, pipe, feature, decoder, first_operand) \
  {OpcodeClass::opcode_class, PipeRule{pipe}, feature, Decoder::decoder, first_operand},
#include "sim/isa/opcodes.def"
#undef HGEMMSIM_OPCODE
  });
}();

constexpr const OpcodeTraits& traits_of(Opcode opcode) {
  return kOpcodeTraits[static_cast<std::size_t>(opcode)];
}

constexpr OpcodeClass class_of(Opcode opcode) { return traits_of(opcode).opcode_class; }

}  // namespace hgemmsim
