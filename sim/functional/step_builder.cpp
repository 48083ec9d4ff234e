#include "sim/functional/step_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/special_registers.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

using Kind = Operand::Kind;

void run_logic(const Step& step, Frame& frame) {
  frame.write_predicate(step.out[0],
                        look_up_bits(frame.predicate(step.in[0]), frame.predicate(step.in[1]),
                                     frame.predicate(step.in[2]), step.in[3]));
}

void broadcast_row(const Step& step, Frame& frame) {
  Row& row = frame.target(step.out[0]);
  frame.block->launch->kernels.fill_row(row, row[frame.first_lane()]);
}

void broadcast_predicate(const Step& step, Frame& frame) {
  frame.predicates[step.out[0] >> 1] = 0 - (frame.predicate(step.out[0]) >> frame.first_lane() & 1);
}

Slot select_parts(StepBuilder& b, Slot word, HalfSelect parts) {
  const auto from_bits = [&](int low, int high) {
    return b.compute(LaneOp::pick_halves, {word, b.constant(low), b.constant(high)});
  };
  switch (parts) {
    case HalfSelect::both:
      return word;
    case HalfSelect::low:
      return from_bits(0, 0);
    case HalfSelect::swapped:
      return from_bits(16, 0);
    case HalfSelect::byte1:
      return from_bits(8, 8);
    case HalfSelect::byte3:
      return from_bits(24, 24);
    case HalfSelect::rotated:
      return b.compute(LaneOp::xor32, {from_bits(16, 0), b.constant(0x8000)});
    case HalfSelect::single:
      return b.compute(LaneOp::to_f16x2, {word, word});
    default:
      return from_bits(16, 16);
  }
}

}  // namespace

StepBuilder::StepBuilder(const Instruction& decoded, LaunchState& launch, StepPool& pool)
    : instruction(decoded),
      modifiers(decoded.modifiers),
      launch_(launch),
      pool_(pool),
      next_row_(launch.program.register_slots),
      next_predicate_(kReservedPredicates + launch.program.predicate_slots) {
  pool.rows = std::max(pool.rows, next_row_);
  pool.predicates = std::max(pool.predicates, next_predicate_);
}

bool StepBuilder::has_source(std::size_t source) const {
  return source < instruction.sources.size() && instruction.sources[source].present();
}

bool StepBuilder::has_destination(std::size_t destination) const {
  return destination < instruction.destinations.size() &&
         instruction.destinations[destination].present();
}

const Operand& StepBuilder::operand(std::size_t source) const {
  require(has_source(source), "it lacks an operand");
  return instruction.sources[source];
}

Slot StepBuilder::register_slot(const Operand& operand) const {
  require(operand.kind == Kind::reg, "an operand should be a register");
  require(U64{operand.index} + operand.words <= launch_.program.register_slots,
          "a register is out of range");
  return 2 * operand.index;
}

void StepBuilder::require_defined_constant(U32 bank, U64 offset) const {
  if (!launch_.constants.defines(bank, offset)) {
    throw Unsupported{fmt::format("nothing known lies at {:#x} in constant bank {}", offset, bank)};
  }
}

U64 StepBuilder::constant_bits(const Operand& operand) const {
  if (operand.kind == Kind::immediate) return operand.value;
  require_defined_constant(operand.index, operand.value);
  const auto bytes = launch_.constants.bank(operand.index).subspan(operand.value);
  U64 bits = 0;
  std::memcpy(&bits, bytes.data(), std::min<std::size_t>(bytes.size(), operand.words > 1 ? 8 : 4));
  return bits;
}

Slot StepBuilder::unmodified(const Operand& operand, int words) {
  if (operand.kind == Kind::immediate || operand.kind == Kind::constant) {
    return constant(constant_bits(operand));
  }
  if (operand.kind == Kind::special) {
    const Slot copy = scratch();
    emit(read_special_register, {copy}, {operand.index});
    return copy;
  }
  const Slot slot = register_slot(operand);
  return operand.words < words ? compute(LaneOp::join, {slot, constant(0)}) : slot;
}

Slot StepBuilder::apply_sign(Slot slot, const Operand& operand, Type type) {
  const bool wide = type_words(type) == 2;
  if (type == Type::f64) {
    if (operand.absolute) slot = compute(LaneOp::abs_f64, {slot});
    if (operand.negate) slot = compute(LaneOp::negate_f64, {slot});
  } else if (is_float(type)) {
    const U32 sign = is_half(type) ? 0x80008000 : kSignBit;
    if (operand.absolute) slot = compute(LaneOp::and32, {slot, constant(~sign)});
    if (operand.negate) slot = compute(LaneOp::xor32, {slot, constant(sign)});
  } else {
    if (operand.absolute) slot = compute(wide ? LaneOp::abs64 : LaneOp::abs32, {slot});
    if (operand.negate) slot = compute(wide ? LaneOp::sub64 : LaneOp::sub32, {constant(0), slot});
  }
  if (operand.invert)
    slot = compute(wide ? LaneOp::xor64 : LaneOp::xor32, {slot, constant(~U64{0})});
  return slot;
}

Slot StepBuilder::value(const Operand& operand, Type type) {
  const Slot whole = unmodified(operand, type_words(type));
  return apply_sign(select_parts(*this, whole, operand.halves), operand, type);
}

Slot StepBuilder::extended(std::size_t source, Type type) {
  const Slot slot = value(operand(source), type);
  if (!is_integer(type) || type_bits(type) >= 32) return slot;
  return compute(is_signed_integer(type) ? LaneOp::extend_s32 : LaneOp::extend_u32,
                 {slot, constant(type_bits(type))});
}

Slot StepBuilder::predicate(const Operand& operand) const {
  const Slot inversion = operand.invert ? 1 : 0;
  if (operand.kind == Kind::immediate) return (operand.value != 0 ? kTrue : kFalse) ^ inversion;
  require(operand.kind == Kind::predicate, "an operand should be a predicate");
  require(operand.index < launch_.program.predicate_slots, "a predicate is out of range");
  return 2 * (kReservedPredicates + operand.index) + inversion;
}

Slot StepBuilder::predicate(std::size_t source, Slot if_absent) const {
  return has_source(source) ? predicate(operand(source)) : if_absent;
}

U64 StepBuilder::immediate(std::size_t source) const {
  require(operand(source).kind == Kind::immediate, "an operand should be a number");
  return operand(source).value;
}

Slot StepBuilder::destination(std::size_t destination, int words) {
  if (!has_destination(destination)) return scratch();
  const Operand& operand = instruction.destinations[destination];
  require(operand.words == words, "a destination has the wrong width");
  return register_slot(operand);
}

Slot StepBuilder::predicate_destination(std::size_t destination) const {
  if (!has_destination(destination)) return kDiscardedPredicate;
  const Operand& operand = instruction.destinations[destination];
  require(operand.kind == Kind::predicate, "a destination should be a predicate");
  return predicate(operand);
}

Slot StepBuilder::constant(U64 value) {
  const auto [entry, added] =
      pool_.constant_slots.try_emplace(value, 2 * pool_.constants.size() + 1);
  if (added) {
    pool_.constants.emplace_back().fill(value);
    pool_.constants.emplace_back().fill(value >> 32);
  }
  return entry->second;
}

Slot StepBuilder::scratch() {
  next_row_ += 2;
  pool_.rows = std::max(pool_.rows, next_row_);
  return 2 * (next_row_ - 2);
}

Slot StepBuilder::scratch_predicate() {
  pool_.predicates = std::max(pool_.predicates, next_predicate_ + 1);
  return 2 * next_predicate_++;
}

void StepBuilder::emit(StepFunction function, std::span<const Slot> out, std::span<const Slot> in) {
  Step step{function, &instruction};
  require(out.size() <= step.out.size() && in.size() <= step.in.size(), "it has too many operands");
  std::ranges::copy(out, step.out.begin());
  std::ranges::copy(in, step.in.begin());
  pool_.steps.push_back(step);
}

void StepBuilder::emit(StepFunction function, Slots out, Slots in) {
  emit(function, std::span(out), std::span(in));
}

void StepBuilder::emit(LaneOp operation, Slots out, Slots in) {
  require(operation != LaneOp::none, kWrongType);
  emit(launch_.kernels.operations[static_cast<int>(operation)], out, in);
}

Slot StepBuilder::compute(LaneOp operation, Slots in) {
  const Slot result = scratch();
  emit(operation, {result}, in);
  return result;
}

void StepBuilder::finish(LaneOp operation, Slots in, int words) {
  emit(operation, {destination(0, words)}, in);
}

void StepBuilder::emit_logic(Slot out, Slot a, Slot b, Slot c, U32 table) {
  if (out != kDiscardedPredicate) emit(run_logic, {out}, {a, b, c, table});
}

void StepBuilder::broadcast_uniform_results() {
  for (const Operand& result : instruction.destinations) {
    if (!result.uniform || !result.present()) continue;
    if (result.kind == Kind::predicate) {
      emit(broadcast_predicate, {predicate(result)}, {});
      continue;
    }
    for (U32 word = 0; word < result.words; ++word) {
      emit(broadcast_row, {register_slot(result) + 2 * word}, {});
    }
  }
}

}  // namespace hgemmsim::functional
