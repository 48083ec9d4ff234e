#pragma once

#include <span>

#include "sim/functional/memory_areas.hpp"
#include "sim/isa/tensor_map.hpp"

// The rules that the tensor memory accelerator (TMA) enforces on a copy, and the conversions that
// it applies. A tensor map is a TMA descriptor. The behaviour measured on an H100 is in
// validate/programs/recorded/hopper-rules.txt.
namespace hgemmsim::functional {

/// Whether a bulk copy or a tensor copy can apply this reduction to elements of this type.
bool can_reduce_in_bulk(Reduction reduction, Type type);

/// Throws LaneFault if `area` is local or shared memory, where the TMA cannot read a tensor map.
void check_map_space(int lane, const Area& area);

/// Decodes the tensor map of a tensor copy. Throws LaneFault if the copy cannot use it.
TensorMap map_of_copy(int lane, const Instruction& copy, U64 address, const TensorMapBytes& bytes);

/// Throws LaneFault if the box of a tensor copy cannot start at these coordinates.
void check_corner(int lane, const TensorMap& map, std::span<const S32> corner, bool stores);

/// Rounds f32 values to tf32 in place, as a load through a tensor map of type tf32 does.
void round_to_tf32(std::span<std::byte> elements);

}  // namespace hgemmsim::functional
