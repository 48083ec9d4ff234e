// Decodes the approximate instructions of the special-function unit (SFU, or MUFU in SASS).
#include <algorithm>
#include <numbers>

#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"
#include "sim/functional/special_functions.hpp"

namespace hgemmsim::functional {
namespace {

using Function = U32 (*)(U32);

/// Applies an SFU function to the upper word of an f64. Its 20 fraction bits go through the unit as
/// an f32 in [1, 4), and the rest of the exponent is handled separately.
template <Function kFunction, int kRoot>
U32 of_upper_word(U32 x) {
  constexpr U32 kInfinity = 0x7ff00000;
  constexpr int kPoint = 20;
  const U32 sign = x & kSignBit;
  const int exponent = static_cast<int>((x & kInfinity) >> kPoint) - 1023;
  if (exponent == -1023) return sign | kInfinity;
  if ((x & ~kSignBit) > kInfinity || (kRoot == 2 && sign != 0)) return kFloatNan;
  if (exponent == 1024) return sign;
  const int kept = exponent & (kRoot - 1);
  const U32 result = kFunction((127 + kept) << 23 | (x & low_bits(kPoint)) << 3) >> 3;
  const int field = static_cast<int>(result >> kPoint) + 1023 - 127 - (exponent - kept) / kRoot;
  return field <= 0 ? sign : sign | field << kPoint | (result & low_bits(kPoint));
}

/// rsqrt.approx.f64: the compiler's one step of refinement, with a subnormal scaled first.
double refined_rsqrt(double x) {
  if (!(x > 0) || std::isinf(x)) return with_nan_of(1 / std::sqrt(x), x);
  const double scale = std::isnormal(x) ? 1 : 0x1p27;
  x *= scale * scale;
  const U32 upper = of_upper_word<estimate::rsqrt, 2>(bits_of(x) >> 32);
  const auto guess = std::bit_cast<double>(join_words(0, upper));
  const double error = std::fma(x, -(guess * guess), 1);
  return std::fma(std::fma(error, 0.375, 0.5), guess * error, guess) * scale;
}

void run_refined_rsqrt(const Step& step, Frame& frame) {
  for_each_bit(frame.enabled, [&](int lane) {
    const U64 x = join_words(frame.row(step.in[0])[lane], frame.row(next_row(step.in[0]))[lane]);
    const U64 result = bits_of(refined_rsqrt(std::bit_cast<double>(x)));
    frame.target(step.out[0])[lane] = result;
    frame.target(next_row(step.out[0]))[lane] = result >> 32;
  });
}

template <Function kFunction>
void apply_to_lanes(const Step& step, Frame& frame) {
  for_each_bit(frame.enabled, [&](int lane) {
    frame.target(step.out[0])[lane] = kFunction(frame.row(step.in[0])[lane]);
  });
}

/// Applies an SFU function to 16-bit floats: the result is the f32 result, truncated.
template <Function kFunction>
void apply_to_halves(const Step& step, Frame& frame) {
  const Type type = step.instruction->type;
  const auto of_half = [type](U32 half) {
    const U32 result = kFunction(convert(half, type, Type::f32, {}));
    const bool overflows =
        fraction_bits(type) == fraction_bits(Type::f16) && float_of(result) >= 0x1p16F;
    return convert(result, Type::f32, type,
                   {.rounding = overflows ? Rounding::nearest : Rounding::zero});
  };
  for_each_bit(frame.enabled, [&](int lane) {
    const U32 x = frame.row(step.in[0])[lane];
    frame.target(step.out[0])[lane] =
        join_halves(of_half(x), is_packed(type) ? of_half(x >> 16) : 0);
  });
}

struct Approximation {
  Opcode opcode;
  StepFunction of_single;
  StepFunction of_halves = nullptr;
};

constexpr std::array kApproximations = {
    Approximation{Opcode::rcp, apply_to_lanes<estimate::rcp>},
    Approximation{Opcode::rsqrt, apply_to_lanes<estimate::rsqrt>},
    Approximation{Opcode::sqrt, apply_to_lanes<estimate::sqrt>},
    Approximation{Opcode::lg2, apply_to_lanes<estimate::lg2>},
    Approximation{Opcode::ex2, apply_to_lanes<estimate::ex2>, apply_to_halves<estimate::ex2>},
    Approximation{Opcode::sin, apply_to_lanes<estimate::sin>},
    Approximation{Opcode::cos, apply_to_lanes<estimate::cos>},
    Approximation{Opcode::tanh, apply_to_lanes<estimate::tanh>, apply_to_halves<estimate::tanh>},
};

/// With ftz, PTX's approximate f64 instructions also use only the upper word.
void decode_double_estimate(StepBuilder& b) {
  const bool upper_alone = b.modifiers.upper_word_only;
  const Opcode opcode = b.instruction.opcode;
  require(opcode == Opcode::rcp || opcode == Opcode::rsqrt, kWrongType);
  if (!upper_alone && !b.modifiers.flush_to_zero) {
    require(opcode == Opcode::rsqrt, "the estimate of an f64's reciprocal needs ftz");
    return b.emit(run_refined_rsqrt, {b.destination(0, 2)}, {b.source(0)});
  }
  const Slot upper = upper_alone ? b.source(0, Type::f32) : next_row(b.source(0));
  const Slot result = upper_alone ? b.destination(0, 1) : b.scratch();
  b.emit(opcode == Opcode::rcp ? apply_to_lanes<of_upper_word<estimate::rcp, 1>>
                               : apply_to_lanes<of_upper_word<estimate::rsqrt, 2>>,
         {result}, {upper});
  if (!upper_alone) b.finish(LaneOp::join, {b.constant(0), result}, 2);
}

}  // namespace

void decode_special_function(StepBuilder& b) {
  const Opcode opcode = b.instruction.opcode;
  const Type type = b.instruction.type;
  const auto function = std::ranges::find(kApproximations, opcode, &Approximation::opcode);
  const bool may_be_exact = opcode == Opcode::rcp || opcode == Opcode::sqrt;
  if (may_be_exact && !b.modifiers.approximate) return decode_float(b);
  require(function != kApproximations.end(), kWrongType);
  if (type == Type::f64) return decode_double_estimate(b);
  require(type == Type::f32 || (is_half(type) && function->of_halves != nullptr), kWrongType);
  Slot argument = b.source(0);
  if ((opcode == Opcode::sin || opcode == Opcode::cos) && !b.modifiers.in_turns) {
    constexpr float kTurnsPerRadian = std::numbers::inv_pi_v<float> / 2;
    argument = b.compute(LaneOp::mul_f32, {argument, b.constant(bits_of(kTurnsPerRadian))});
  }
  b.emit(is_half(type) ? function->of_halves : function->of_single, {b.destination(0, 1)},
         {argument});
}

}  // namespace hgemmsim::functional
