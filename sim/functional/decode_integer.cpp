// Moves, and arithmetic on integers.
#include <utility>

#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"

namespace hgemmsim::functional {
namespace {

constexpr IntegerOps kAdd = by_width(LaneOp::add32, LaneOp::add64);
constexpr IntegerOps kSubtract = by_width(LaneOp::sub32, LaneOp::sub64);
constexpr IntegerOps kSelect = by_width(LaneOp::select32, LaneOp::select64);
constexpr IntegerOps kDivide{LaneOp::div_u32, LaneOp::div_s32, LaneOp::div_u64, LaneOp::div_s64};
constexpr IntegerOps kRemainder{LaneOp::rem_u32, LaneOp::rem_s32, LaneOp::rem_u64, LaneOp::rem_s64};
constexpr IntegerOps kWideProduct{LaneOp::mad_wide_u32, LaneOp::mad_wide_s32, LaneOp::none,
                                  LaneOp::none};

void decode_move(StepBuilder& b) {
  const int words = b.has_destination(0) ? b.instruction.destinations[0].words : 1;
  require(words <= 2, "it moves more than 64 bits");
  const bool fits = type_words(b.instruction.type) == words;
  const Slot a = b.source(0, fits ? b.instruction.type : Type::u64);
  if (words == 2) return b.finish(LaneOp::join, {a, next_row(a)}, 2);
  b.finish(LaneOp::move32, {a});
}

/// Saturating add or subtract: computes the exact result in 64 bits, and clamps it to 32.
void decode_saturated_sum(StepBuilder& b, bool subtract) {
  require(b.instruction.type == Type::s32, kWrongType);
  Slot sum = b.compute(LaneOp::mad_wide_s32, {b.source(0), b.constant(1), b.constant(0)});
  sum = b.compute(LaneOp::mad_wide_s32, {b.source(1), b.constant(subtract ? -1 : 1), sum});
  const Slot beyond = b.scratch_predicate();
  for (const auto& [limit, outcome] : {std::pair{INT32_MIN, kLess}, {INT32_MAX, kGreater}}) {
    b.emit(LaneOp::compare_s64, {beyond}, {sum, b.constant(limit), b.constant(outcome)});
    sum = b.compute(LaneOp::select64, {b.constant(limit), sum, beyond});
  }
  b.finish(LaneOp::move32, {sum});
}

void decode_sum(StepBuilder& b, bool subtract) {
  if (b.modifiers.saturate) return decode_saturated_sum(b, subtract);
  const Type type = b.instruction.type;
  b.finish((subtract ? kSubtract : kAdd).of(type), {b.source(0), b.source(1), b.constant(0)},
           type_words(type));
}

void decode_product(StepBuilder& b, bool adds) {
  require(!b.modifiers.saturate, "a product cannot saturate");
  const Type type = b.instruction.type;
  const Product product = b.modifiers.product;
  const int bits = type_bits(type);
  const bool wide_result = bits == 64 || (bits == 32 && product == Product::wide);
  const Slot c = adds ? b.source(2, wide_result ? Type::u64 : Type::u32) : b.constant(0);
  const Slot x = b.extended(0, type);
  const Slot y = b.extended(1, type);
  if (product == Product::low || (product == Product::wide && bits < 32)) {
    b.finish(by_width(LaneOp::mad32, LaneOp::mad64).of(type), {x, y, c}, type_words(type));
  } else if (product == Product::wide) {
    b.finish(kWideProduct.of(type), {x, y, c}, 2);
  } else if (bits == 64) {
    b.finish(type == Type::s64 ? LaneOp::mad_high_s64 : LaneOp::mad_high_u64, {x, y, c}, 2);
  } else {
    const Slot whole = b.compute(kWideProduct.of(type), {x, y, b.constant(0)});
    const Slot high =
        bits == 32 ? next_row(whole) : b.compute(LaneOp::shr_u32, {whole, b.constant(bits)});
    b.finish(LaneOp::add32, {high, c, b.constant(0)});
  }
}

/// Emits the maximum or minimum of `value` and the sources from index `next` on.
void decode_extreme(StepBuilder& b, bool greatest, Slot value, std::size_t next) {
  const Type type = b.instruction.type;
  do {
    value = integer_extreme(b, type, greatest, value, b.extended(next, type));
  } while (b.has_source(++next));
  if (b.modifiers.relu) value = integer_extreme(b, type, true, value, b.constant(0));
  b.finish(by_width(LaneOp::move32, LaneOp::join).of(type), {value, next_row(value)},
           type_words(type));
}

/// An adder negates by inverting and adding one, which decides the carry when the value is 0.
Slot adder_input(StepBuilder& b, std::size_t source, Type type, U32& ones) {
  Operand operand = b.operand(source);
  if (std::exchange(operand.negate, false)) {
    operand.invert = !operand.invert;
    ++ones;
  }
  return b.value(operand, type);
}

void finish_with_carries(StepBuilder& b, std::array<Slot, 3> terms, U32 ones, Slot p, Slot q) {
  if (ones == 0 && p == kFalse && q == kFalse && !b.has_destination(1) && !b.has_destination(2)) {
    return b.finish(LaneOp::add32, {terms[0], terms[1], terms[2]});
  }
  b.emit(LaneOp::add_carrying,
         {b.destination(0, 1), b.predicate_destination(1), b.predicate_destination(2)},
         {terms[0], terms[1], terms[2], b.constant(ones), p, q});
}

void decode_iadd3(StepBuilder& b) {
  U32 ones = 0;
  std::array<Slot, 3> terms{};
  for (int i = 0; i < 3; ++i) terms[i] = adder_input(b, i, Type::u32, ones);
  finish_with_carries(b, terms, ones, b.predicate(3, kFalse), b.predicate(4, kFalse));
}

void decode_lea(StepBuilder& b) {
  Operand first = b.operand(0);
  // Negation and inversion apply to the shifted value.
  const bool negate = std::exchange(first.negate, false);
  const bool invert = std::exchange(first.invert, false);
  const Slot low = b.value(first, Type::u32);
  const U32 distance = b.immediate(3) % 32;
  const bool plain = !negate && !invert && !b.has_source(4) && !b.has_destination(1);
  Slot shifted = 0;
  if (b.modifiers.shifted_word == LowOrHigh::high) {
    const Slot high = b.instruction.type == Type::s32
                          ? b.compute(LaneOp::shr_s32, {low, b.constant(31)})
                          : b.source(2, Type::u32);
    shifted = b.compute(LaneOp::funnel_left, {low, high, b.constant(distance)});
  } else if (plain) {
    return b.finish(LaneOp::mad32, {low, b.constant(1U << distance), b.source(1, Type::u32)});
  } else {
    shifted = b.compute(LaneOp::shl32, {low, b.constant(distance)});
  }
  if (negate != invert) shifted = b.compute(LaneOp::xor32, {shifted, b.constant(~0U)});
  U32 ones = negate ? 1 : 0;
  const Slot addend = adder_input(b, 1, Type::u32, ones);
  finish_with_carries(b, {shifted, addend, b.constant(0)}, ones, b.predicate(4, kFalse), kFalse);
}

void decode_imad(StepBuilder& b) {
  const Product product = b.modifiers.product;
  const bool carries = b.has_source(3) || b.has_destination(1);
  const Slot x = b.source(0, Type::u32);
  const Slot y = b.source(1, Type::u32);
  const Slot zero = b.constant(0);
  const LaneOp wide = kWideProduct.of(b.instruction.type);
  if (!carries && product == Product::low) {
    return b.finish(LaneOp::mad32, {x, y, b.source(2, Type::u32)});
  }
  if (!carries && product == Product::wide)
    return b.finish(wide, {x, y, b.source(2, Type::u64)}, 2);

  U32 ones = 0;
  const Slot whole = b.compute(wide, {x, y, zero});
  const Slot c = adder_input(b, 2, product == Product::low ? Type::u32 : Type::u64, ones);
  const Slot carry_in = b.predicate(3, kFalse);
  if (product == Product::low) {
    return finish_with_carries(b, {whole, c, zero}, ones, carry_in, kFalse);
  }
  const Slot sum = b.scratch();
  const Slot middle = b.scratch_predicate();
  b.emit(LaneOp::add_carrying, {sum, middle, kDiscardedPredicate},
         {whole, c, zero, b.constant(ones), carry_in, kFalse});
  if (product == Product::high) {
    return finish_with_carries(b, {next_row(whole), next_row(c), zero}, 0, middle, kFalse);
  }
  b.emit(LaneOp::add_carrying, {next_row(sum), b.predicate_destination(1), kDiscardedPredicate},
         {next_row(whole), next_row(c), zero, zero, middle, kFalse});
  b.finish(LaneOp::join, {sum, next_row(sum)}, 2);
}

}  // namespace

Slot integer_extreme(StepBuilder& b, Type type, bool greatest, Slot x, Slot y) {
  const Slot wins = b.scratch_predicate();
  b.emit(kCompareIntegers.of(type), {wins}, {x, y, b.constant(greatest ? kGreater : kLess)});
  return b.compute(kSelect.of(type), {x, y, wins});
}

void decode_integer(StepBuilder& b) {
  const Opcode opcode = b.instruction.opcode;
  const Type type = b.instruction.type;
  if (type == Type::pred) return decode_predicate_logic(b);
  if (is_packed_integer(type)) return decode_packed_integers(b);
  const int words = type_words(type);
  switch (opcode) {
    case Opcode::mov:
      decode_move(b);
      break;
    case Opcode::selp:
      b.finish(words == 2 ? LaneOp::select64 : LaneOp::select32,
               {b.source(0), b.source(1), b.predicate(b.operand(2))}, words);
      break;
    case Opcode::add:
    case Opcode::sub:
      decode_sum(b, opcode == Opcode::sub);
      break;
    case Opcode::mul:
    case Opcode::mad:
      decode_product(b, opcode == Opcode::mad);
      break;
    case Opcode::div:
    case Opcode::rem:
      b.finish((opcode == Opcode::div ? kDivide : kRemainder).of(type),
               {b.extended(0, type), b.extended(1, type)}, words);
      break;
    case Opcode::neg:
      b.finish(kSubtract.of(type), {b.constant(0), b.source(0)}, words);
      break;
    case Opcode::abs:
      b.finish(by_width(LaneOp::abs32, LaneOp::abs64).of(type), {b.extended(0, type)}, words);
      break;
    case Opcode::min:
    case Opcode::max:
      decode_extreme(b, opcode == Opcode::max, b.extended(0, type), 1);
      break;
    case Opcode::add_min:
    case Opcode::add_max:
      require(type_bits(type) == 32, kWrongType);
      decode_extreme(b, opcode == Opcode::add_max,
                     b.compute(LaneOp::add32, {b.source(0), b.source(1), b.constant(0)}), 2);
      break;
    case Opcode::iadd3:
      decode_iadd3(b);
      break;
    case Opcode::lea:
      decode_lea(b);
      break;
    case Opcode::imad:
      decode_imad(b);
      break;
    default:
      throw Unsupported{kWrongType};
  }
}

}  // namespace hgemmsim::functional
