// Comparisons, and logic on predicates.
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"
#include "sim/isa/cluster.hpp"

namespace hgemmsim::functional {
namespace {

/// The outcomes that satisfy each comparison, indexed by Compare.
constexpr std::array<U32, 16> kConditions = {0,
                                             kLess,
                                             kEqual,
                                             kLess | kEqual,
                                             kGreater,
                                             kLess | kGreater,
                                             kGreater | kEqual,
                                             kLess | kEqual | kGreater,
                                             kUnordered,
                                             kUnordered | kLess,
                                             kUnordered | kEqual,
                                             kUnordered | kLess | kEqual,
                                             kUnordered | kGreater,
                                             kUnordered | kLess | kGreater,
                                             kUnordered | kGreater | kEqual,
                                             kUnordered | kLess | kEqual | kGreater};

/// The truth table of each Boolean operation, indexed by Combine.
constexpr std::array<U32, 3> kCombinations = {kTableA & kTableB, kTableA | kTableB,
                                              kTableA ^ kTableB};

template <bool kIsSigned>
void log_comparison(const Step& step, Frame& frame) {
  if (frame.comparisons == nullptr) return;
  frame.comparisons->push_back(
      {frame.row(step.in[0]), frame.row(step.in[1]), frame.enabled, kIsSigned});
}

/// The operands of a loop's comparisons tell how many iterations it has left.
void emit_comparison_log(StepBuilder& b, Type type, Slot x, Slot y) {
  const StepFunction upper = is_signed_integer(type) ? log_comparison<true> : log_comparison<false>;
  if (type_words(type) == 1) return b.emit(upper, {}, {x, y});
  b.emit(log_comparison<false>, {}, {x, y});
  b.emit(upper, {}, {next_row(x), next_row(y)});
}

void emit_comparison(StepBuilder& b, Slot out, U32 condition, int half) {
  const Type type = b.instruction.source_type;
  if (!is_float(type)) {
    const Slot x = b.extended(0, type);
    const Slot y = b.extended(1, type);
    if (b.has_independent_warps()) emit_comparison_log(b, type, x, y);
    return b.emit(kCompareIntegers.of(type), {out}, {x, y, b.constant(condition)});
  }
  std::array<Slot, 2> sides{};
  for (int i = 0; i < 2; ++i) {
    sides[i] = float_source(b, i, type);
    if (is_half(type)) sides[i] = widen_half(b, sides[i], type, half);
  }
  b.emit(type == Type::f64 ? LaneOp::compare_f64 : LaneOp::compare_f32, {out},
         {sides[0], sides[1], b.constant(condition)});
}

U32 condition_of(const StepBuilder& b) {
  return kConditions[static_cast<int>(b.modifiers.compare)];
}

/// The comparison's two results: those of both halves if it is packed, else one and its opposite.
std::array<Slot, 2> compare(StepBuilder& b) {
  const Slot first = b.scratch_predicate();
  emit_comparison(b, first, condition_of(b), 0);
  if (b.instruction.opcode == Opcode::setp_high) {
    const Slot equal = b.scratch_predicate();
    emit_comparison(b, equal, kEqual, 0);
    b.emit_logic(first, equal, b.predicate(b.operand(3)), first,
                 (kTableA & kTableB) | (~kTableA & kTableC));
  }
  if (!is_packed(b.instruction.source_type)) return {first, inverted(first)};
  const Slot second = b.scratch_predicate();
  emit_comparison(b, second, condition_of(b), 1);
  return {first, second};
}

bool combines(const StepBuilder& b) {
  return b.has_source(2) &&
         (b.predicate(2, kTrue) != kTrue || b.modifiers.combine != Combine::with_and);
}

std::array<Slot, 2> compare_and_combine(StepBuilder& b) {
  std::array<Slot, 2> results = compare(b);
  if (!combines(b)) return results;
  for (Slot& result : results) {
    const Slot combined = b.scratch_predicate();
    b.emit_logic(combined, result, b.predicate(2, kTrue), kFalse,
                 kCombinations[static_cast<int>(b.modifiers.combine)]);
    result = combined;
  }
  return results;
}

void copy_predicates(StepBuilder& b, const std::array<Slot, 2>& results) {
  for (int i = 0; i < 2; ++i) {
    b.emit_logic(b.predicate_destination(i), results[i], kFalse, kFalse, kTableA);
  }
}

void decode_setp(StepBuilder& b) {
  if (b.instruction.opcode == Opcode::setp && !combines(b) && !b.has_destination(1)) {
    return emit_comparison(b, b.predicate_destination(0), condition_of(b), 0);
  }
  copy_predicates(b, compare_and_combine(b));
}

void decode_set(StepBuilder& b) {
  const Type type = b.instruction.type;
  require(type_bytes(type) == 2 || type_bytes(type) == 4, kWrongType);
  const U32 truth = is_float(type) ? pack({.significand = 1}, type, Rounding::nearest) : ~0U;
  const std::array<Slot, 2> results = compare_and_combine(b);
  const Slot zero = b.constant(0);
  if (!is_packed(b.instruction.source_type)) {
    return b.finish(LaneOp::select32, {b.constant(truth), zero, results[0]});
  }
  b.finish(LaneOp::or32,
           {b.compute(LaneOp::select32, {b.constant(truth & 0xffff), zero, results[0]}),
            b.compute(LaneOp::select32, {b.constant(truth << 16), zero, results[1]})});
}

Slot lanes_where(StepBuilder& b, LaneOp test, StepBuilder::Slots in) {
  const Slot result = b.scratch_predicate();
  b.emit(test, {result}, in);
  return result;
}

void decode_plop3(StepBuilder& b) {
  const std::array<Slot, 2> results = {b.scratch_predicate(), b.scratch_predicate()};
  const auto input = [&](int i) {
    if (b.operand(i).kind != Operand::Kind::reg) return b.predicate(b.operand(i));
    return lanes_where(b, LaneOp::any_bit, {b.source(i, Type::u32), b.constant(kSignBit)});
  };
  for (int i = 0; i < 2; ++i) {
    if (b.has_destination(i))
      b.emit_logic(results[i], input(0), input(1), input(2), b.immediate(3 + i));
  }
  copy_predicates(b, results);
}

void decode_pick(StepBuilder& b) {
  const std::array<Slot, 2> sides = {b.source(0, Type::f64), b.source(1, Type::f64)};
  const auto is_nan = [&](Slot x) {
    return lanes_where(b, LaneOp::compare_f64, {x, x, b.constant(kUnordered)});
  };
  const LaneOp extreme =
      b.modifiers.reduction == Reduction::min ? LaneOp::min_f64 : LaneOp::max_f64;
  const Slot chosen = b.compute(extreme, {sides[0], sides[1]});
  const Slot is_first = lanes_where(b, LaneOp::compare_u64, {chosen, sides[0], b.constant(kEqual)});
  const Slot both_nan = is_nan(chosen);
  b.emit_logic(is_first, is_first, both_nan, kFalse, kTableA & ~kTableB);
  copy_predicates(b, {is_first, both_nan});
}

void decode_in_space(StepBuilder& b) {
  const Slot address = b.compute(LaneOp::add64, {b.source(0, Type::u64), b.source(1, Type::u64)});
  const auto equal = [&](Slot x, Slot y) {
    return lanes_where(b, LaneOp::compare_u32, {x, y, b.constant(kEqual)});
  };
  const Slot shared = equal(next_row(address), b.constant(kSharedWindow >> 32));
  const Slot local = equal(next_row(address), b.constant(kLocalWindow >> 32));
  const Slot rank = b.compute(LaneOp::shr_u32, {address, b.constant(kRankShift)});
  const Slot own = b.has_source(3) ? equal(rank, b.source(3, Type::u32)) : kTrue;
  const auto space = static_cast<Space>(b.immediate(2));
  U32 table = ~(kTableA | kTableB);
  if (space != Space::global) table = space == Space::shared ? kTableA & kTableC : kTableB;
  b.emit_logic(b.predicate_destination(0), shared, local, own, table);
}

void decode_p2r(StepBuilder& b) {
  const U32 mask = b.immediate(1);
  Slot result = b.compute(LaneOp::and32, {b.source(0, Type::u32), b.constant(~mask)});
  for_each_bit(mask, [&](int bit) {
    const Slot with_bit = b.compute(LaneOp::or32, {result, b.constant(1U << bit)});
    b.emit(LaneOp::select32, {result}, {with_bit, result, b.predicate(b.operand(2 + bit))});
  });
  b.finish(LaneOp::move32, {result});
}

void decode_r2p(StepBuilder& b) {
  const Slot bits = b.source(0, Type::u32);
  for (int bit = 0; bit < 32; ++bit) {
    if (!b.has_destination(bit)) continue;
    b.emit(LaneOp::any_bit, {b.predicate_destination(bit)}, {bits, b.constant(1U << bit)});
  }
}

}  // namespace

void decode_predicate(StepBuilder& b) {
  switch (b.instruction.opcode) {
    case Opcode::setp:
    case Opcode::setp_high:
      decode_setp(b);
      break;
    case Opcode::set:
      decode_set(b);
      break;
    case Opcode::plop3:
      decode_plop3(b);
      break;
    case Opcode::pick:
      decode_pick(b);
      break;
    case Opcode::in_space:
      decode_in_space(b);
      break;
    case Opcode::p2r:
      decode_p2r(b);
      break;
    case Opcode::r2p:
      decode_r2p(b);
      break;
    case Opcode::fchk:
      b.emit(LaneOp::check_division, {b.predicate_destination(0)},
             {b.source(0, Type::f32), b.source(1, Type::f32)});
      break;
    default:
      throw Unsupported{kWrongType};
  }
}

void decode_predicate_logic(StepBuilder& b) {
  struct Rule {
    Opcode opcode;
    int sources;
    U32 table;
  };
  constexpr std::array kRules = {Rule{Opcode::mov, 1, kTableA},
                                 Rule{Opcode::bit_not, 1, ~kTableA},
                                 Rule{Opcode::bit_and, 2, kTableA & kTableB},
                                 Rule{Opcode::bit_or, 2, kTableA | kTableB},
                                 Rule{Opcode::bit_xor, 2, kTableA ^ kTableB},
                                 Rule{Opcode::selp, 3, (kTableA & kTableC) | (kTableB & ~kTableC)}};
  const auto rule = std::ranges::find(kRules, b.instruction.opcode, &Rule::opcode);
  require(rule != kRules.end(), kWrongType);
  std::array<Slot, 3> in{};
  for (int i = 0; i < rule->sources; ++i) in[i] = b.predicate(b.operand(i));
  b.emit_logic(b.predicate_destination(0), in[0], in[1], in[2], rule->table);
}

}  // namespace hgemmsim::functional
