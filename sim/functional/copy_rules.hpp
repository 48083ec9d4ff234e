#pragma once

#include <span>

#include "sim/functional/memory_areas.hpp"
#include "sim/isa/tensor_map.hpp"

// What the TMA demands of a copy, and what it does to elements on their way. The H100's answers are
// in validate/programs/recorded/hopper-rules.txt.
namespace hgemmsim::functional {

/// Whether a bulk copy or a tensor copy can apply this reduction to elements of this type.
bool can_reduce_in_bulk(Reduction reduction, Type type);

/// Throws LaneFault if a tensor map cannot lie in this area.
void check_map_place(int lane, const Area& area);

/// The map that a tensor copy finds in these bytes. Throws LaneFault if it cannot use the map.
TensorMap map_of_copy(int lane, const Instruction& copy, U64 address, const TensorMapBytes& bytes);

/// Throws LaneFault if the box of a tensor copy cannot start at these coordinates.
void check_corner(int lane, const TensorMap& map, std::span<const S32> corner, bool stores);

/// What a load through a map of type tf32 does to the f32 values that it has copied.
void round_to_tf32(std::span<std::byte> elements);

}  // namespace hgemmsim::functional
