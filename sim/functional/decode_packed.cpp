// Decodes packed (SIMD within a word) operations and conversions.
#include <algorithm>
#include <utility>

#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"

namespace hgemmsim::functional {
namespace {

Slot field_of(StepBuilder& b, Slot word, int index, int bits, bool is_signed) {
  return b.compute(is_signed ? LaneOp::bfe_s32 : LaneOp::bfe_u32,
                   {word, b.constant(index * bits), b.constant(bits)});
}

Slot with_field(StepBuilder& b, Slot word, int index, int bits, Slot value) {
  return b.compute(LaneOp::bfi32, {value, word, b.constant(index * bits), b.constant(bits)});
}

void decode_dot_product(StepBuilder& b, int terms) {
  require(type_bits(b.instruction.type) == 32 && is_integer(b.instruction.type), kWrongType);
  const bool is_signed = is_signed_integer(b.instruction.type);
  const int first = terms == 2 && b.modifiers.byte_pair == LowOrHigh::high ? 2 : 0;
  const Slot x = b.source(0);
  const Slot y = b.source(1);
  Slot sum = b.source(2);
  for (int i = 0; i < terms; ++i) {
    sum = b.compute(LaneOp::mad32,
                    {field_of(b, x, i, 32 / terms, is_signed),
                     field_of(b, y, first + i, 8, is_signed != b.modifiers.mixed), sum});
  }
  b.finish(LaneOp::move32, {sum});
}

Slot distance_between(StepBuilder& b, Type type, Slot x, Slot y) {
  return b.compute(by_width(LaneOp::sub32, LaneOp::sub64).of(type),
                   {integer_extreme(b, type, true, x, y), integer_extreme(b, type, false, x, y)});
}

void decode_sad(StepBuilder& b) {
  const Type type = b.instruction.type;
  const Slot distance = distance_between(b, type, b.extended(0, type), b.extended(1, type));
  b.finish(by_width(LaneOp::add32, LaneOp::add64).of(type), {distance, b.source(2), b.constant(0)},
           type_words(type));
}

void decode_sad4(StepBuilder& b) {
  const bool is_signed = is_signed_integer(b.instruction.type);
  const bool sums = b.has_source(2);
  Slot result = sums ? b.source(2, Type::u32) : b.constant(0);
  for (int i = 0; i < 4; ++i) {
    const auto byte = [&](int source) {
      return field_of(b, b.source(source, Type::u32), i, 8, is_signed);
    };
    const Slot distance = distance_between(b, Type::s32, byte(0), byte(1));
    result = sums ? b.compute(LaneOp::add32, {result, distance, b.constant(0)})
                  : with_field(b, result, i, 8, distance);
  }
  b.finish(LaneOp::move32, {result});
}

void decode_permute_by_mode(StepBuilder& b) {
  const Slot choice = b.compute(LaneOp::and32, {b.source(2), b.constant(3)});
  const Slot at = b.compute(LaneOp::shl32, {choice, b.constant(4)});
  b.finish(LaneOp::permute,
           {b.source(0), b.source(1), b.compute(LaneOp::shr_u64, {b.source(3, Type::u64), at})});
}

/// add, min, max, add_min or add_max of one half of each source.
/// The result for element `index` of packed integers of this many bits.
Slot integer_element(StepBuilder& b, int index, int bits) {
  const Opcode opcode = b.instruction.opcode;
  const bool is_signed = b.instruction.type == Type::s16x2;
  const bool greatest = opcode == Opcode::max || opcode == Opcode::add_max;
  const auto input = [&](std::size_t i) {
    Operand operand = b.operand(i);
    const bool negate = std::exchange(operand.negate, false);
    const Slot value = field_of(b, b.value(operand, Type::u32), index, bits, is_signed);
    return negate ? b.compute(LaneOp::sub32, {b.constant(0), value}) : value;
  };
  Slot result = input(0);
  std::size_t next = 1;
  if (opcode != Opcode::min && opcode != Opcode::max) {
    const Slot sum = b.compute(LaneOp::add32, {result, input(next++), b.constant(0)});
    result = field_of(b, sum, 0, bits, is_signed);
  }
  for (; b.has_source(next); ++next)
    result = integer_extreme(b, Type::s32, greatest, result, input(next));
  return b.modifiers.relu ? integer_extreme(b, Type::s32, true, result, b.constant(0)) : result;
}

/// The width of each of the two values that a conversion packs.
int packed_bits(const Instruction& cvt) {
  return cvt.opcode == Opcode::cvt_pack ? type_bits(cvt.type) : type_bits(cvt.type) / 2;
}

U32 convert_element(const Instruction& cvt, U32 value) {
  if (cvt.opcode == Opcode::cvt) return convert(value, cvt.source_type, cvt.type, cvt.modifiers);
  if (cvt.source_type == Type::f32) value = convert(value, Type::f32, Type::s32, cvt.modifiers);
  const S32 span = 1 << type_bits(cvt.type);
  const S32 least = is_signed_integer(cvt.type) ? -span / 2 : 0;
  return std::clamp(static_cast<S32>(value), least, least + span - 1);
}

/// Converts two values and packs them. The inputs are the high value, the low value, and the bits
/// to put above both.
void convert_pair(const Step& step, Frame& frame) {
  const Instruction& cvt = *step.instruction;
  const int bits = packed_bits(cvt);
  for_each_bit(frame.enabled, [&](int lane) {
    U32 word = frame.row(step.in[2])[lane];
    for (int i = 0; i < 2; ++i)
      word = word << bits | (convert_element(cvt, frame.row(step.in[i])[lane]) & low_bits(bits));
    frame.target(step.out[0])[lane] = word;
  });
}

}  // namespace

void emit_pair_conversion(StepBuilder& b, Slot result) {
  const Type from = b.instruction.source_type;
  const bool one_source = is_packed(from) || is_float8_pair(from);
  const auto input = [&](int i) { return float_source(b, i, from); };
  const Slot low = input(one_source ? 0 : 1);
  const Slot high = one_source ? field_of(b, low, 1, type_bits(from) / 2, false) : input(0);
  const std::size_t rest = one_source ? 1 : 2;
  b.emit(convert_pair, {result},
         {high, low, b.has_source(rest) ? b.source(rest, Type::u32) : b.constant(0)});
}

void decode_packed(StepBuilder& b) {
  const Type type = b.instruction.type;
  switch (b.instruction.opcode) {
    case Opcode::dp4a:
      return decode_dot_product(b, 4);
    case Opcode::dp2a:
      return decode_dot_product(b, 2);
    case Opcode::prmt:
      return b.has_source(3) ? decode_permute_by_mode(b) : decode_bits(b);
    case Opcode::sad:
      return decode_sad(b);
    case Opcode::sad4:
      return decode_sad4(b);
    case Opcode::cvt_pack:
      require(!is_float(type) && type_bits(type) > 0 && type_bits(type) <= 16, kWrongType);
      return emit_pair_conversion(b, b.destination(0, 1));
    default:
      throw Unsupported{kWrongType};
  }
}

void decode_packed_integers(StepBuilder& b) {
  using enum Opcode;
  constexpr std::array kPaired = {add, min, max, add_min, add_max};
  require(std::ranges::count(kPaired, b.instruction.opcode) != 0, kWrongType);
  const int bits = b.instruction.type == Type::u8x4 ? 8 : 16;
  Slot result = integer_element(b, 0, bits);
  for (int i = 1; i < 32 / bits; ++i)
    result = with_field(b, result, i, bits, integer_element(b, i, bits));
  b.finish(LaneOp::move32, {result});
}

}  // namespace hgemmsim::functional
