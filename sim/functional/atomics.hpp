#pragma once

#include <cstddef>

#include "sim/functional/step.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {

/// Whether atom and red support this reduction for this type.
bool can_reduce(Reduction reduction, Type type);

/// The value that an atomic stores over `old`. Only compare_and_swap reads `b`.
U64 reduce(Reduction reduction, Type type, U64 old, U64 a, U64 b);

/// Performs one lane's atomic on the host memory at `place`, and returns the lane's result.
U64 apply_atomic(const Instruction& atom, Space space, std::byte* place, U64 a, U64 b);

/// Performs one lane's atomic on a vector of 32-bit elements. `words` holds the operands on entry
/// and the results on return.
void apply_vector_atomic(const Instruction& atom, Space space, std::byte* place,
                         std::array<U32, 4>& words);

inline bool is_vector_atomic(const Instruction& atom) {
  return atom.access_bytes > type_bytes(atom.type);
}

}  // namespace hgemmsim::functional
