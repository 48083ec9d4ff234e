#include "sim/workload/gemm_tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "sim/isa/operand_access.hpp"
#include "sim/isa/types.hpp"
#include "sim/workload/gemm_check.hpp"

namespace hgemmsim {
namespace {

/// The largest relative error of one rounding to nearest.
double unit_roundoff(ElementType type) {
  const int precision = element_traits(type).precision;
  return precision == 0 ? 0 : std::ldexp(1.0, -precision);
}

/// The gap between neighbouring values around zero.
double smallest_step(ElementType type) {
  const ElementTraits& traits = element_traits(type);
  return traits.precision == 0 ? 0.5 : std::ldexp(1.0, traits.min_exponent - traits.precision + 1);
}

std::optional<ElementType> float_element_type(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2:
    case Type::tf32:  // It has the precision of f16.
      return ElementType::f16;
    case Type::bf16:
    case Type::bf16x2:
      return ElementType::bf16;
    case Type::f32:
      return ElementType::f32;
    case Type::f64:
      return ElementType::f64;
    default:
      return std::nullopt;
  }
}

/// The type whose precision an instruction's sums have at least.
Type precision_of_sums(const Instruction& instruction, int fp8_fraction_bits) {
  // The type of tcgen05's sums is not in the code, but halves show in how they are loaded.
  if (instruction.opcode == Opcode::tmem_ld)
    return instruction.modifiers.packs_halves ? Type::f16 : Type::f32;
  constexpr int kF32FractionBits = 23;
  const bool is_coarse =
      instruction.source_type == Type::tf32 ||
      (is_float8(instruction.source_type) && multiplies_matrices(instruction.opcode) &&
       fp8_fraction_bits < kF32FractionBits);
  return is_coarse ? Type::tf32 : instruction.type;
}

/// Whether the instruction does real arithmetic. The compiler also uses half-precision arithmetic
/// with constants to move and convert values.
bool combines_two_values(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const auto& sources = instruction.sources;
  return (opcode == Opcode::fma || opcode == Opcode::mul || opcode == Opcode::add) &&
         std::ranges::count(sources, Operand::Kind::reg, &Operand::kind) >= 2;
}

}  // namespace

GemmTolerance::GemmTolerance(ElementType accumulator, ElementType output, std::uint64_t k,
                             double alpha) {
  // Each of k roundings errs by up to a roundoff of the running sum. Rounding to nearest adds them
  // as a random walk, which passes 4 sqrt(k) roundoffs less than once in 10^10 elements. Tensor
  // cores truncate wider sums instead, and those errors can all point one way.
  const double walk = 4 * std::sqrt(k);
  const bool may_truncate = element_traits(accumulator).bytes > 2;
  accumulation_ = unit_roundoff(accumulator) * (may_truncate ? walk + 4.0 * k : walk);
  // Converting, scaling by alpha and by beta, and adding may each round in the output's type.
  // So may the partial sums of a kernel that splits K, which are as large as the terms' norm.
  output_ = 4 * unit_roundoff(output);
  underflow_ = smallest_step(output) + smallest_step(accumulator) * walk * std::abs(alpha);
}

ElementType infer_accumulator(const Program& program, int fp8_fraction_bits) {
  const auto& instructions = program.instructions;
  const auto multiplies = [](const Instruction& instruction) {
    return (multiplies_matrices(instruction.opcode) && !instruction.destinations.empty()) ||
           instruction.opcode == Opcode::tcgen05_mma;
  };
  const bool uses_tensor_cores = std::ranges::any_of(instructions, multiplies);
  ElementType least = ElementType::f64;
  for (const Instruction& instruction : instructions) {
    const bool accumulates =
        instruction.opcode == Opcode::atom || instruction.opcode == Opcode::tmem_ld ||
        (uses_tensor_cores ? multiplies(instruction) : combines_two_values(instruction));
    const auto type = float_element_type(precision_of_sums(instruction, fp8_fraction_bits));
    if (accumulates && type && unit_roundoff(*type) > unit_roundoff(least)) least = *type;
  }
  return least;
}

}  // namespace hgemmsim
