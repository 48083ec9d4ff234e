#include "sim/functional/atomics.hpp"

#include <cstring>

#include "sim/functional/lane_meanings.hpp"

namespace hgemmsim::functional {
namespace {

U64 typed_sum(Type type, U64 a, U64 b) {
  switch (type) {
    case Type::f16:
    case Type::f16x2:
      return meaning::fma_f16x2(a, 0x3c003c00, b);
    case Type::bf16:
    case Type::bf16x2:
      return meaning::fma_bf16x2(a, 0x3f803f80, b);
    case Type::f32:
      return canonical_bits(float_of(a) + float_of(b));
    case Type::f64:
      return bits_of(std::bit_cast<double>(a) + std::bit_cast<double>(b));
    default:
      return a + b;
  }
}

/// Minimum or maximum of 16-bit floats. A NaN loses to any number, and -0 is below +0.
U64 half_extreme(Reduction reduction, Type type, U64 a, U64 b) {
  constexpr U64 kSign = 0x8000;
  constexpr U64 kNan = 0x7fff;
  const U64 infinity = type == Type::f16 ? 0x7c00 : 0x7f80;
  const auto is_nan = [&](U64 half) { return (half & ~kSign) > infinity; };
  if (is_nan(a)) return is_nan(b) ? kNan : b;
  const auto order = [](U64 half) { return half ^ ((half & kSign) != 0 ? 0xffff : kSign); };
  return is_nan(b) || (order(a) < order(b)) == (reduction == Reduction::min) ? a : b;
}

bool typed_less(Type type, U64 a, U64 b) {
  const U64 sign = is_signed_integer(type) ? U64{1} << (type_bits(type) - 1) : 0;
  return (a ^ sign) < (b ^ sign);
}

/// An sm_80 mbarrier after one arrival. The count increments until it carries into the top bit, the
/// phase. It is then reloaded from the low word, a negative number of 31 bits.
U64 after_arrival(U64 barrier) {
  U32 count = (barrier >> 32) + 1;
  if ((count & ~kSignBit) == 0) count |= (barrier & ~kSignBit) | 1U << 30;
  return join_words(barrier, count);
}

}  // namespace

bool can_reduce(Reduction reduction, Type type) {
  if (reduction == Reduction::arrive) return type == Type::u64;
  if (reduction == Reduction::add || reduction == Reduction::exchange) {
    return type_bytes(type) >= 2 && type != Type::tf32;
  }
  return is_integer(type) &&
         (is_arithmetic_or_bitwise(reduction) || reduction == Reduction::compare_and_swap);
}

U64 reduce(Reduction reduction, Type type, U64 old, U64 a, U64 b) {
  if ((reduction == Reduction::min || reduction == Reduction::max) && is_half(type))
    return half_extreme(reduction, type, old, a);
  switch (reduction) {
    case Reduction::add:
      return typed_sum(type, old, a);
    case Reduction::min:
      return typed_less(type, a, old) ? a : old;
    case Reduction::max:
      return typed_less(type, old, a) ? a : old;
    case Reduction::inc:
      return old >= a ? 0 : old + 1;
    case Reduction::dec:
      return old == 0 || old > a ? a : old - 1;
    case Reduction::bit_and:
      return old & a;
    case Reduction::bit_or:
      return old | a;
    case Reduction::bit_xor:
      return old ^ a;
    case Reduction::arrive:
      return after_arrival(old);
    case Reduction::compare_and_swap:
      return old == a ? b : old;
    default:
      return a;
  }
}

U64 apply_atomic(const Instruction& atom, Space space, std::byte* place, U64 a, U64 b) {
  const Reduction reduction = atom.modifiers.reduction;
  U64 old = 0;
  std::memcpy(&old, place, type_bytes(atom.type));
  a = extract_field(a, 0, type_bits(atom.type));
  // The adder in L2 flushes subnormals for an atomic, but for a bulk reduction only on request.
  // Shared memory uses the SM's own adder, which does not flush.
  const bool flushes = atom.type == Type::f32 && reduction == Reduction::add &&
                       space == Space::global &&
                       (!atom.modifiers.accumulate || atom.modifiers.flush_to_zero);
  const U64 result =
      flushes
          ? meaning::flush_f32(typed_sum(Type::f32, meaning::flush_f32(old), meaning::flush_f32(a)))
          : reduce(reduction, atom.type, old, a, b);
  std::memcpy(place, &result, type_bytes(atom.type));
  return atom.modifiers.reports_success ? U64{old == a} : old;
}

void apply_vector_atomic(const Instruction& atom, Space space, std::byte* place,
                         std::array<U32, 4>& words) {
  for (int i = 0; 4 * i < atom.access_bytes; ++i)
    words[i] = apply_atomic(atom, space, place + 4 * i, words[i], 0);
}

}  // namespace hgemmsim::functional
