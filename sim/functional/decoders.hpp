#pragma once

#include "sim/functional/step_builder.hpp"
#include "sim/isa/types.hpp"

// Each decoder emits the steps of the operations whose rows in sim/isa/opcodes.def name it. It
// throws Unsupported for a type or an operand that the operation does not take.
namespace hgemmsim::functional {

void decode_integer(StepBuilder& b);
void decode_bits(StepBuilder& b);
void decode_float(StepBuilder& b);
void decode_conversion(StepBuilder& b);
void decode_special_function(StepBuilder& b);
void decode_packed(StepBuilder& b);
void decode_predicate(StepBuilder& b);
void decode_collective(StepBuilder& b);

/// Records and checks the addresses of an access; with `move_data`, carries the access out too.
void decode_access(StepBuilder& b, bool move_data);

/// The forms of integer and bit operations whose type is pred, and u16x2, s16x2 or u8x4.
void decode_predicate_logic(StepBuilder& b);
void decode_packed_integers(StepBuilder& b);

/// The variants of an operation on integers. Narrower types use those of 32 bits.
struct IntegerOps {
  LaneOp u32, s32, u64, s64;

  LaneOp of(Type type) const {
    require(is_integer(type), kWrongType);
    if (type_words(type) == 2) return is_signed_integer(type) ? s64 : u64;
    return is_signed_integer(type) ? s32 : u32;
  }
};

constexpr IntegerOps by_width(LaneOp narrow, LaneOp wide) { return {narrow, narrow, wide, wide}; }

constexpr IntegerOps kCompareIntegers{LaneOp::compare_u32, LaneOp::compare_s32, LaneOp::compare_u64,
                                      LaneOp::compare_s64};

/// Emits the maximum or minimum of two integers.
Slot integer_extreme(StepBuilder& b, Type type, bool greatest, Slot x, Slot y);

/// Converts two values, from one packed source or from two, and packs the results.
void emit_pair_conversion(StepBuilder& b, Slot result);

/// A floating-point source, with subnormals flushed if the instruction asks.
Slot float_source(StepBuilder& b, std::size_t source, Type type);

/// One half of a packed value, as an f32.
Slot widen_half(StepBuilder& b, Slot packed, Type type, int half);

}  // namespace hgemmsim::functional
