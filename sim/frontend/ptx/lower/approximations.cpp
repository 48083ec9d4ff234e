// The special-function unit flushes subnormals, takes angles in revolutions and cannot divide.
// These are the sequences with which ptxas builds PTX's approximate f32 instructions on it.
#include <bit>

#include "sim/frontend/ptx/lower/instructions.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr float kScaleUp = 0x1p24F;
constexpr float kTurnsPerRadian = 0x1.45f306p-3F;

Operand real(float value) { return literal(std::bit_cast<std::uint32_t>(value)); }

Operand estimate(Builder& build, Opcode opcode, const Operand& x, bool in_turns = false) {
  return build.compute(opcode, Type::f32, {x},
                       {.flush_to_zero = true, .approximate = true, .in_turns = in_turns});
}

Operand times(Builder& build, const Operand& a, const Operand& b, bool flushes = false) {
  return build.compute(Opcode::mul, Type::f32, {a, b}, {.flush_to_zero = flushes});
}

/// The final multiply of a division, which ptxas may contract with an add.
Operand contractible_product(Builder& build, const Operand& a, const Operand& b, bool flushes) {
  const Operand product = build.temporary(Type::f32);
  Node& node = build.emit(Opcode::mul, Type::f32, {product}, {a, b});
  node.modifiers.flush_to_zero = flushes;
  node.may_contract = true;
  return product;
}

Operand magnitude_is(Builder& build, Compare how, const Operand& x, float bound) {
  return build.compare(how, Type::f32, build.compute(Opcode::abs, Type::f32, {x}), real(bound));
}

Operand is_tiny(Builder& build, const Operand& x) {
  return magnitude_is(build, Compare::lt, x, 0x1p-126F);
}

/// a / b, or 1 / b if `a` is absent. With `full`, it is also correct where 1 / b is subnormal.
Operand quotient(Builder& build, const Operand& a, const Operand& b, bool flushes, bool full) {
  if (flushes && !full)
    return contractible_product(build, a, estimate(build, Opcode::rcp, b), true);
  Operand scale = flushes ? real(1) : build.select(is_tiny(build, b), real(kScaleUp), real(1));
  if (full) scale = build.select(magnitude_is(build, Compare::gt, b, 0x1p126F), real(0.25), scale);
  const Operand dividend = a.present() ? times(build, a, scale, flushes) : scale;
  return contractible_product(build, estimate(build, Opcode::rcp, times(build, b, scale, flushes)),
                              dividend, flushes);
}

Operand power_of_two(Builder& build, const Operand& x) {
  const Operand tiny = build.compare(Compare::lt, Type::f32, x, real(-126));
  const Operand root =
      estimate(build, Opcode::ex2, build.select(tiny, times(build, x, real(0.5)), x));
  return build.select(tiny, times(build, root, root), root);
}

/// sqrt, rsqrt or lg2, with a subnormal argument scaled up first and the result corrected.
Operand rescaled(Builder& build, Opcode opcode, const Operand& x) {
  const Operand tiny = is_tiny(build, x);
  const Operand y = estimate(build, opcode, build.select(tiny, times(build, x, real(kScaleUp)), x));
  const Operand undone = opcode == Opcode::lg2
                             ? build.add(y, real(-24), Type::f32)
                             : times(build, y, real(opcode == Opcode::sqrt ? 0x1p-12F : 0x1p12F));
  return build.select(tiny, undone, y);
}

}  // namespace

Operand approximate(Builder& build, Opcode opcode, const Operands& sources, bool flushes,
                    bool full) {
  const Operand& x = sources.back();
  if (opcode == Opcode::div) return quotient(build, sources[0], x, flushes, full);
  if (opcode == Opcode::sin || opcode == Opcode::cos) {
    const Operand turns = build.compute(Opcode::mul, Type::f32, {x, real(kTurnsPerRadian)},
                                        {.rounding = Rounding::zero});
    return estimate(build, opcode, turns, true);
  }
  if (flushes) return estimate(build, opcode, x);
  if (opcode == Opcode::rcp) return quotient(build, {}, x, false, true);
  return opcode == Opcode::ex2 ? power_of_two(build, x) : rescaled(build, opcode, x);
}

}  // namespace hgemmsim::ptx
