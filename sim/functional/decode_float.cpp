// Floating-point arithmetic, and conversions.
#include "sim/functional/decoders.hpp"
#include "sim/functional/directed_rounding.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"

namespace hgemmsim::functional {
namespace {

using Inputs = std::array<Slot, 3>;

struct FloatRule {
  Opcode opcode;
  int sources;
  LaneOp f32, f64;
};

// sub, neg and abs are additions of modified operands, as on the GPU.
constexpr std::array kFloatRules = {
    FloatRule{Opcode::add, 2, LaneOp::add_f32, LaneOp::add_f64},
    FloatRule{Opcode::sub, 2, LaneOp::add_f32, LaneOp::add_f64},
    FloatRule{Opcode::neg, 1, LaneOp::add_f32, LaneOp::add_f64},
    FloatRule{Opcode::abs, 1, LaneOp::add_f32, LaneOp::add_f64},
    FloatRule{Opcode::mul, 2, LaneOp::mul_f32, LaneOp::mul_f64},
    FloatRule{Opcode::fma, 3, LaneOp::fma_f32, LaneOp::fma_f64},
    FloatRule{Opcode::div, 2, LaneOp::div_f32, LaneOp::div_f64},
    FloatRule{Opcode::min, 2, LaneOp::min_f32, LaneOp::min_f64},
    FloatRule{Opcode::max, 2, LaneOp::max_f32, LaneOp::max_f64},
    FloatRule{Opcode::rcp, 1, LaneOp::rcp_f32, LaneOp::rcp_f64},
    FloatRule{Opcode::sqrt, 1, LaneOp::sqrt_f32, LaneOp::sqrt_f64},
};

bool is_bfloat(Type type) { return type == Type::bf16 || type == Type::bf16x2; }

/// A constant of type `type`. A 16-bit value is repeated in both halves.
Slot float_constant(StepBuilder& b, const Number& number, Type type) {
  const U64 bits = pack(number, type, Rounding::nearest);
  return b.constant(is_half(type) ? join_halves(bits, bits) : bits);
}

LaneOp flush_of(Type type) {
  if (type == Type::f32) return LaneOp::flush_f32;
  return type == Type::f16 || type == Type::f16x2 ? LaneOp::flush_f16x2 : LaneOp::none;
}

/// Applies ftz, sat and relu to a result in place.
void adjust_result(StepBuilder& b, Slot result, bool flush) {
  const Type type = b.instruction.type;
  const Modifiers& modifiers = b.modifiers;
  if (flush && flush_of(type) != LaneOp::none) b.emit(flush_of(type), {result}, {result});
  if (is_half(type) && (modifiers.saturate || modifiers.relu)) {
    const U32 infinity = pack({.kind = Number::Kind::infinite}, type, Rounding::nearest);
    const U32 one = pack({.significand = 1}, type, Rounding::nearest);
    b.emit(LaneOp::clamp_halves, {result},
           {result, b.constant(modifiers.relu ? infinity : one), b.constant(infinity),
            b.constant(modifiers.relu ? 0x7fff : 0)});
  } else if (type == Type::f32 || type == Type::f64) {
    require(!modifiers.relu, "relu needs a 16-bit float");
    const LaneOp saturate = type == Type::f64 ? LaneOp::saturate_f64 : LaneOp::saturate_f32;
    if (modifiers.saturate) b.emit(saturate, {result}, {result});
  }
}

/// The inputs are the result when rounding to nearest, and then `kOperands` operands.
template <Arithmetic kOperation, int kOperands>
void run_directed(const Step& step, Frame& frame) {
  const Instruction& instruction = *step.instruction;
  const bool wide = instruction.type == Type::f64;
  std::array<Row, 2> result{};
  for_each_bit(frame.enabled, [&](int lane) {
    const auto input = [&](int i) -> U64 {
      return join_words(frame.row(step.in[i])[lane],
                        wide ? frame.row(next_row(step.in[i]))[lane] : 0);
    };
    std::array<U64, kOperands> operands;
    for (int i = 0; i < kOperands; ++i) operands[i] = input(i + 1);
    const U64 bits = round_directed(kOperation, operands, input(0), wide ? Type::f64 : Type::f32,
                                    instruction.modifiers.rounding);
    result[0][lane] = bits;
    result[1][lane] = bits >> 32;
  });
  frame.write(step.out[0], result[0]);
  if (wide) frame.write(next_row(step.out[0]), result[1]);
}

/// The step that corrects an operation's rounding, or null if the operation is exact.
StepFunction directed_step(LaneOp operation) {
  using enum LaneOp;
  const auto is = [operation](LaneOp f32, LaneOp f64) {
    return operation == f32 || operation == f64;
  };
  if (is(add_f32, add_f64)) return run_directed<Arithmetic::sum, 2>;
  if (is(mul_f32, mul_f64)) return run_directed<Arithmetic::product, 2>;
  if (operation == scaled_mul_f32) return run_directed<Arithmetic::product, 3>;
  if (is(fma_f32, fma_f64)) return run_directed<Arithmetic::fused_multiply_add, 3>;
  if (is(div_f32, div_f64) || is(rcp_f32, rcp_f64)) return run_directed<Arithmetic::quotient, 2>;
  return is(sqrt_f32, sqrt_f64) ? run_directed<Arithmetic::square_root, 1> : nullptr;
}

void emit_rounded(StepBuilder& b, LaneOp operation, Slot result, Inputs in) {
  const Rounding rounding = b.modifiers.rounding;
  require(rounding != Rounding::nearest_away, "only a conversion rounds ties away from zero");
  const StepFunction correct = rounding != Rounding::nearest ? directed_step(operation) : nullptr;
  const Slot nearest = correct != nullptr ? b.scratch() : result;
  b.emit(operation, {nearest}, {in[0], in[1], in[2]});
  if (correct == nullptr) return;
  if (operation == LaneOp::rcp_f32 || operation == LaneOp::rcp_f64)
    in = {float_constant(b, {.significand = 1}, b.instruction.type), in[0]};
  b.emit(correct, {result}, {nearest, in[0], in[1], in[2]});
}

/// Emits an f32 operation, with the xorsign and NaN modifiers of min and max. xorsign reads the top
/// bits of `signs`.
Slot compute_f32(StepBuilder& b, LaneOp operation, Slot x, Slot y, std::array<Slot, 2> signs) {
  const auto input = [&](Slot value) {
    return b.modifiers.xor_sign ? b.compute(LaneOp::and32, {value, b.constant(~kSignBit)}) : value;
  };
  Slot result = b.compute(operation, {input(x), input(y)});
  if (b.modifiers.xor_sign) result = b.compute(LaneOp::xor_signs, {result, signs[0], signs[1]});
  return b.modifiers.keep_nan ? b.compute(LaneOp::keep_nan, {result, x, y}) : result;
}

void emit_half_operation(StepBuilder& b, const FloatRule& rule, Slot result, Inputs in) {
  const Type type = b.instruction.type;
  require(b.modifiers.rounding == Rounding::nearest, "16-bit floats round to nearest only");
  if (rule.f32 == LaneOp::add_f32) in = {in[0], float_constant(b, {.significand = 1}, type), in[1]};
  if (rule.f32 == LaneOp::mul_f32) in[2] = float_constant(b, {.negative = true}, type);
  if (rule.f32 == LaneOp::add_f32 || rule.f32 == LaneOp::mul_f32 || rule.f32 == LaneOp::fma_f32) {
    const LaneOp of_f16 = is_packed(type) ? LaneOp::fma_f16x2 : LaneOp::fma_f16;
    return b.emit(is_bfloat(type) ? LaneOp::fma_bf16x2 : of_f16, {result}, {in[0], in[1], in[2]});
  }
  std::array<Slot, 2> halves = {b.constant(0), b.constant(0)};
  for (int half = 0; half < (is_packed(type) ? 2 : 1); ++half) {
    const Slot second = rule.sources > 1 ? widen_half(b, in[1], type, half) : in[1];
    std::array signs = {in[0], in[1]};
    // Widening an f16 NaN loses its sign, so the halves are only shifted.
    for (Slot& sign : signs) {
      if (b.modifiers.xor_sign) sign = widen_half(b, sign, Type::bf16, half);
    }
    halves[half] = compute_f32(b, rule.f32, widen_half(b, in[0], type, half), second, signs);
  }
  b.emit(is_bfloat(type) ? LaneOp::to_bf16x2 : LaneOp::to_f16x2, {result}, {halves[1], halves[0]});
}

Slot flushed(StepBuilder& b, Slot value, Type type) {
  const bool flush = b.modifiers.flush_to_zero && flush_of(type) != LaneOp::none;
  return flush ? b.compute(flush_of(type), {value}) : value;
}

Inputs float_inputs(StepBuilder& b, const FloatRule& rule) {
  const Type type = b.instruction.type;
  Inputs in{};
  for (int i = 0; i < rule.sources; ++i) {
    Operand operand = b.operand(i);
    if (rule.opcode == Opcode::neg || (rule.opcode == Opcode::sub && i == 1)) {
      operand.negate = !operand.negate;
    } else if (rule.opcode == Opcode::abs) {
      operand.negate = false;
      operand.absolute = true;
    }
    in[i] = flushed(b, b.value(operand, type), type);
  }
  if (rule.sources == 1) in[1] = float_constant(b, {.negative = true}, type);
  return in;
}

/// .ftz rounds a quotient to 24 bits and then flushes it. A quotient that reaches the smallest
/// normal number only by the coarser rounding of subnormals is therefore zero. Dividing twice the
/// dividend detects that case.
void emit_flushed_quotient(StepBuilder& b, Slot result, Slot dividend, Slot divisor) {
  const Slot doubled = b.compute(LaneOp::add_f32, {dividend, dividend});
  emit_rounded(b, LaneOp::div_f32, doubled, {doubled, divisor});
  emit_rounded(b, LaneOp::div_f32, result, {dividend, divisor});
  b.emit(LaneOp::flush_tiny_f32, {result}, {result, doubled});
}

void decode_arithmetic(StepBuilder& b, const FloatRule& rule) {
  const Type type = b.instruction.type;
  require(type != Type::tf32 && !is_float8(type), kWrongType);
  const Inputs in = float_inputs(b, rule);
  const Slot result = b.destination(0, type_words(type));
  const bool flushes = type == Type::f32 && b.modifiers.flush_to_zero;
  if (is_half(type)) {
    emit_half_operation(b, rule, result, in);
  } else if (b.modifiers.keep_nan || b.modifiers.xor_sign) {
    require(type == Type::f32, kWrongType);
    b.emit(LaneOp::move32, {result}, {compute_f32(b, rule.f32, in[0], in[1], {in[0], in[1]})});
  } else if (rule.opcode == Opcode::mul && type == Type::f32 && b.has_source(2)) {
    emit_rounded(b, LaneOp::scaled_mul_f32, result, {in[0], in[1], b.source(2)});
  } else if (flushes && rule.opcode == Opcode::div) {
    emit_flushed_quotient(b, result, in[0], in[1]);
  } else if (flushes && rule.opcode == Opcode::rcp) {
    emit_flushed_quotient(b, result, float_constant(b, {.significand = 1}, type), in[0]);
  } else {
    emit_rounded(b, type == Type::f64 ? rule.f64 : rule.f32, result, in);
  }
  adjust_result(b, result, b.modifiers.flush_to_zero);
}

bool is_register(const Operand& operand, U32 index) {
  return operand.kind == Operand::Kind::reg && operand.index == index;
}

/// One of the two values of an f32x2 operand.
Operand value_of_pair(Operand operand, U32 which) {
  if (operand.words == 1) return operand;
  operand.words = 1;
  if (operand.kind == Operand::Kind::reg) operand.index += which;
  if (operand.kind == Operand::Kind::constant) operand.value += 4 * which;
  if (operand.kind == Operand::Kind::immediate)
    operand.value = static_cast<U32>(operand.value >> 32 * which);
  return operand;
}

void decode_f32_pair(StepBuilder& b, const FloatRule& rule) {
  const Instruction& pair = b.instruction;
  require(b.has_destination(0) && pair.destinations[0].words == 2, "it lacks an operand");
  // A source of one word is read twice, so its register must be written last.
  const auto is_read_twice = [&](U32 which) {
    return std::ranges::any_of(pair.sources, [&](const Operand& source) {
      return source.words == 1 && is_register(source, pair.destinations[0].index + which);
    });
  };
  require(!is_read_twice(0) || !is_read_twice(1), "it overwrites two sources of one word");
  for (const U32 which : is_read_twice(0) ? std::array{1U, 0U} : std::array{0U, 1U}) {
    Instruction single = pair;
    single.type = Type::f32;
    for (auto* operands : {&single.destinations, &single.sources}) {
      for (Operand& operand : *operands) operand = value_of_pair(operand, which);
    }
    StepBuilder part = b.part(std::move(single));
    decode_arithmetic(part, rule);
  }
}

void decode_extreme_of_three(StepBuilder& b, const FloatRule& rule) {
  require(b.instruction.type == Type::f32 && !b.modifiers.xor_sign && b.has_destination(0),
          kWrongType);
  const Operand result = b.instruction.destinations[0];
  // The source that is read last must outlive the first result.
  std::vector<Operand> sources = b.instruction.sources;
  std::ranges::partition(sources,
                         [&](const Operand& one) { return is_register(one, result.index); });
  for (const auto& two : {std::vector{sources[0], sources[1]}, std::vector{result, sources[2]}}) {
    Instruction simpler = b.instruction;
    simpler.sources = two;
    StepBuilder part = b.part(std::move(simpler));
    decode_arithmetic(part, rule);
  }
}

void convert_lanes(const Step& step, Frame& frame) {
  const Instruction& cvt = *step.instruction;
  const Row& low = frame.row(step.in[0]);
  const Row& high = frame.row(step.in[1]);
  for_each_bit(frame.enabled, [&](int lane) {
    const U64 bits =
        convert(join_words(low[lane], high[lane]), cvt.source_type, cvt.type, cvt.modifiers);
    frame.target(step.out[0])[lane] = bits;
    if (type_words(cvt.type) == 2) frame.target(next_row(step.out[0]))[lane] = bits >> 32;
  });
}

void emit_general_conversion(StepBuilder& b, Slot result, Slot value) {
  const bool wide = type_words(b.instruction.source_type) == 2;
  b.emit(convert_lanes, {result}, {value, wide ? next_row(value) : value});
}

void emit_integer_conversion(StepBuilder& b, Slot result, Slot value) {
  const Type to = b.instruction.type;
  const Type from = b.instruction.source_type;
  if (type_bits(to) <= 32) {
    b.emit(is_signed_integer(to) ? LaneOp::extend_s32 : LaneOp::extend_u32, {result},
           {value, b.constant(type_bits(to))});
  } else if (type_bits(from) == 64) {
    b.emit(LaneOp::join, {result}, {value, next_row(value)});
  } else {
    b.emit(is_signed_integer(from) ? LaneOp::mad_wide_s32 : LaneOp::mad_wide_u32, {result},
           {value, b.constant(1), b.constant(0)});
  }
}

}  // namespace

Slot float_source(StepBuilder& b, std::size_t source, Type type) {
  return flushed(b, b.source(source, type), type);
}

Slot widen_half(StepBuilder& b, Slot packed, Type type, int half) {
  return b.compute(is_bfloat(type) ? LaneOp::from_bf16 : LaneOp::from_f16,
                   {packed, b.constant(16 * half)});
}

void decode_float(StepBuilder& b) {
  const auto rule = std::ranges::find(kFloatRules, b.instruction.opcode, &FloatRule::opcode);
  require(rule != kFloatRules.end() && is_float(b.instruction.type), kWrongType);
  const Opcode opcode = b.instruction.opcode;
  if (b.instruction.type == Type::f32x2) return decode_f32_pair(b, *rule);
  if ((opcode == Opcode::min || opcode == Opcode::max) && b.has_source(2))
    return decode_extreme_of_three(b, *rule);
  decode_arithmetic(b, *rule);
}

void decode_conversion(StepBuilder& b) {
  const Type to = b.instruction.type;
  const Type from = b.instruction.source_type;
  if (is_float8_pair(to)) return emit_pair_conversion(b, b.destination(0, 1));
  require(!is_packed_integer(to), kWrongType);
  require(type_bytes(to) > 0 && type_bytes(from) > 0 && (is_packed(to) || !is_packed(from)),
          kWrongType);
  // Only single precision is flushed.
  const auto input = [&](int i) {
    return from == Type::f32 ? float_source(b, i, from) : b.extended(i, from);
  };
  const Slot value = input(0);
  const Slot result = b.destination(0, type_words(to));
  const bool nearest =
      b.modifiers.rounding == Rounding::nearest && !b.modifiers.to_integral && !b.modifiers.finite;
  if (is_integer(to) && is_integer(from) && !b.modifiers.saturate) {
    emit_integer_conversion(b, result, value);
  } else if (nearest && is_half(to) && from == Type::f32) {
    b.emit(is_bfloat(to) ? LaneOp::to_bf16x2 : LaneOp::to_f16x2, {result},
           {is_packed(to) ? value : b.constant(0), is_packed(to) ? input(1) : value});
  } else if (nearest && to == Type::f32 && is_half(from) && !b.modifiers.flush_to_zero) {
    b.emit(is_bfloat(from) ? LaneOp::from_bf16 : LaneOp::from_f16, {result},
           {value, b.constant(0)});
  } else if (nearest && to == Type::f32 && from == Type::s32) {
    b.emit(LaneOp::from_s32, {result}, {value});
  } else if (is_packed(to)) {
    emit_pair_conversion(b, result);
  } else {
    emit_general_conversion(b, result, value);
  }
  adjust_result(b, result, b.modifiers.flush_to_zero && to == Type::f32);
}

}  // namespace hgemmsim::functional
