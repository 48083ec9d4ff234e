// Logic, shifts and bit fields.
#include <algorithm>

#include "sim/functional/decoders.hpp"

namespace hgemmsim::functional {
namespace {

constexpr IntegerOps kShiftLeft = by_width(LaneOp::shl32, LaneOp::shl64);
constexpr IntegerOps kShiftRight{LaneOp::shr_u32, LaneOp::shr_s32, LaneOp::shr_u64,
                                 LaneOp::shr_s64};
constexpr IntegerOps kFindBit{LaneOp::bfind_u32, LaneOp::bfind_s32, LaneOp::bfind_u64,
                              LaneOp::bfind_s64};

/// A bit operation that decodes to one step. Its first sources have the instruction's type, and the
/// others are 32-bit positions and lengths.
struct BitRule {
  Opcode opcode;
  IntegerOps operations;
  int typed_sources, other_sources;
  bool counts = false;  ///< The result has 32 bits, whatever the type.
};

constexpr std::array kBitRules = {
    BitRule{Opcode::bit_and, by_width(LaneOp::and32, LaneOp::and64), 2, 0},
    BitRule{Opcode::bit_or, by_width(LaneOp::or32, LaneOp::or64), 2, 0},
    BitRule{Opcode::bit_xor, by_width(LaneOp::xor32, LaneOp::xor64), 2, 0},
    BitRule{Opcode::prmt, by_width(LaneOp::permute, LaneOp::none), 3, 0},
    BitRule{Opcode::shl, kShiftLeft, 1, 1},
    BitRule{Opcode::shr, kShiftRight, 1, 1},
    BitRule{
        Opcode::bfe, {LaneOp::bfe_u32, LaneOp::bfe_s32, LaneOp::bfe_u64, LaneOp::bfe_s64}, 1, 2},
    BitRule{Opcode::bfi, by_width(LaneOp::bfi32, LaneOp::bfi64), 2, 2},
    BitRule{Opcode::bmsk, by_width(LaneOp::bit_mask, LaneOp::none), 0, 2},
    BitRule{
        Opcode::szext, {LaneOp::extend_u32, LaneOp::extend_s32, LaneOp::none, LaneOp::none}, 1, 1},
    BitRule{Opcode::shf_left, by_width(LaneOp::funnel_left, LaneOp::none), 2, 1},
    BitRule{Opcode::shf_right, by_width(LaneOp::funnel_right, LaneOp::none), 2, 1},
    BitRule{Opcode::brev, by_width(LaneOp::brev32, LaneOp::brev64), 1, 0},
    BitRule{Opcode::bfind, kFindBit, 1, 0, true},
    BitRule{Opcode::clz, by_width(LaneOp::clz32, LaneOp::clz64), 1, 0, true},
    BitRule{Opcode::popc, by_width(LaneOp::popc32, LaneOp::popc64), 1, 0, true},
};

Slot bit_count(StepBuilder& b, std::size_t source) {
  const Slot count = b.source(source, Type::u32);
  if (!b.modifiers.wrap) return count;
  return b.compute(LaneOp::and32, {count, b.constant(type_bits(b.instruction.type) - 1)});
}

void decode_by_rule(StepBuilder& b, const BitRule& rule) {
  const Type type = b.instruction.type;
  std::array<Slot, 4> in{};
  for (int i = 0; i < rule.typed_sources + rule.other_sources; ++i) {
    in[i] = i < rule.typed_sources ? b.extended(i, type) : bit_count(b, i);
  }
  b.finish(rule.operations.of(type), {in[0], in[1], in[2], in[3]},
           rule.counts ? 1 : type_words(type));
}

void decode_lop3(StepBuilder& b) {
  const Slot result = b.destination(0, 1);
  const U64 table = b.immediate(3);
  // The usual functions of two inputs have operations of their own, which are much cheaper.
  LaneOp operation = LaneOp::look_up;
  if (table == (kTableA & kTableB)) operation = LaneOp::and32;
  if (table == (kTableA | kTableB)) operation = LaneOp::or32;
  if (table == (kTableA ^ kTableB)) operation = LaneOp::xor32;
  b.emit(
      operation, {result},
      {b.source(0, Type::u32), b.source(1, Type::u32), b.source(2, Type::u32), b.constant(table)});
  if (!b.has_destination(1)) return;
  const Slot non_zero = b.scratch_predicate();
  b.emit(LaneOp::any_bit, {non_zero}, {result, result});
  b.emit_logic(b.predicate_destination(1), non_zero, b.predicate(4, kFalse), kFalse,
               kTableA | kTableB);
}

void decode_pair_shift(StepBuilder& b, bool left) {
  const Type type = b.instruction.type;
  const bool high = b.modifiers.shifted_word == LowOrHigh::high;
  const Slot distance = bit_count(b, 1);
  const Slot lower = b.source(0, Type::u32);
  const Slot upper = b.source(2, Type::u32);
  if (type_bits(type) == 64) {
    const Slot pair = b.compute(LaneOp::join, {lower, upper});
    const Slot shifted = b.compute((left ? kShiftLeft : kShiftRight).of(type), {pair, distance});
    b.finish(LaneOp::move32, {high ? next_row(shifted) : shifted});
  } else if (left == high) {
    b.finish(left ? LaneOp::funnel_left : LaneOp::funnel_right, {lower, upper, distance});
  } else {
    b.finish((left ? kShiftLeft : kShiftRight).of(type), {left ? lower : upper, distance});
  }
}

}  // namespace

void decode_bits(StepBuilder& b) {
  const Opcode opcode = b.instruction.opcode;
  const Type type = b.instruction.type;
  if (type == Type::pred) return decode_predicate_logic(b);
  if (const auto rule = std::ranges::find(kBitRules, opcode, &BitRule::opcode);
      rule != kBitRules.end()) {
    return decode_by_rule(b, *rule);
  }
  switch (opcode) {
    case Opcode::bit_not:
      b.finish(by_width(LaneOp::xor32, LaneOp::xor64).of(type), {b.source(0), b.constant(~U64{0})},
               type_words(type));
      break;
    case Opcode::lop3:
      decode_lop3(b);
      break;
    case Opcode::pair_shl:
    case Opcode::pair_shr:
      decode_pair_shift(b, opcode == Opcode::pair_shl);
      break;
    case Opcode::bfind_shift:
      b.finish(LaneOp::distance_to,
               {b.compute(kFindBit.of(type), {b.source(0)}), b.constant(type_bits(type) - 1)});
      break;
    default:
      throw Unsupported{kWrongType};
  }
}

}  // namespace hgemmsim::functional
