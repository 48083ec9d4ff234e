// A GPU has no integer divider. This is the sequence that ptxas uses for 32 bits.
#include <bit>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

/// Just under 2^32 / divisor: a floating-point estimate and one step of Newton's method.
Operand scaled_reciprocal(Builder& build, const Operand& divisor) {
  constexpr std::uint32_t kTimes2To32Less2Ulps = (32U << 23) - 2;
  const Operand real = build.convert(Type::f32, Type::u32, divisor, {.rounding = Rounding::up});
  const Operand inverse = build.compute(Opcode::rcp, Type::f32, {real}, {.approximate = true});
  const Operand estimate =
      build.convert(Type::u32, Type::f32, build.add(inverse, literal(kTimes2To32Less2Ulps)),
                    {.rounding = Rounding::zero});
  const Operand error = build.compute(Opcode::mul, Type::u32,
                                      {build.compute(Opcode::neg, Type::s32, {divisor}), estimate});
  return build.compute(Opcode::mad, Type::u32, {estimate, error, estimate},
                       {.product = Product::high});
}

Operand divide_unsigned(Builder& build, Opcode opcode, const Operand& a, const Operand& b) {
  const Operand quotient = build.compute(Opcode::mul, Type::u32, {scaled_reciprocal(build, b), a},
                                         {.product = Product::high});
  const Operand remainder =
      build.multiply_add(build.compute(Opcode::neg, Type::s32, {b}), quotient, a);
  // The quotient is at most two too small.
  for (int i = 0; i < 2; ++i) {
    const Operand more = build.compare(Compare::ge, Type::u32, remainder, b);
    build.emit(Opcode::sub, Type::u32, {remainder}, {remainder, b}).guard = more;
    build.emit(Opcode::add, Type::u32, {quotient}, {quotient, literal(1)}).guard = more;
  }
  return opcode == Opcode::div ? quotient : remainder;
}

Operand divide_signed(Builder& build, Opcode opcode, const Operand& a, const Operand& b) {
  const Operand divisor = build.compute(Opcode::abs, Type::s32, {b});
  const Operand result =
      divide_unsigned(build, opcode, build.compute(Opcode::abs, Type::s32, {a}), divisor);
  const Operand sign =
      opcode == Opcode::div ? build.compute(Opcode::bit_xor, Type::u32, {a, b}) : a;
  const Operand negative = build.compare(Compare::lt, Type::s32, sign, literal(0));
  build.emit(Opcode::neg, Type::s32, {result}, {result}).guard = negative;
  return result;
}

}  // namespace

Operand divide_words(Builder& build, Opcode opcode, Type type, const Operand& a, const Operand& b) {
  if (type == Type::u32 && is_immediate(b) && std::has_single_bit(b.value)) {
    return opcode == Opcode::div ? build.shift_right(a, std::countr_zero(b.value))
                                 : build.mask(a, b.value - 1);
  }
  const Operand result =
      (is_signed_integer(type) ? divide_signed : divide_unsigned)(build, opcode, a, b);
  return build.select(build.compare(Compare::eq, Type::u32, b, literal(0)), literal(~0U), result);
}

}  // namespace hgemmsim::ptx
