#pragma once

#include <cstddef>

#include "sim/functional/step.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {

/// Whether atom and red have this reduction of this type.
bool can_reduce(Reduction reduction, Type type);

/// What an atomic leaves in place of `old`. Only compare_and_swap reads `b`.
U64 reduce(Reduction reduction, Type type, U64 old, U64 a, U64 b);

/// Carries out one lane's atomic on the bytes at `place`, and returns the lane's result.
U64 apply_atomic(const Instruction& atom, Space space, std::byte* place, U64 a, U64 b);

/// The same for a vector of 32-bit elements. `words` are its operands, and become its results.
void apply_vector_atomic(const Instruction& atom, Space space, std::byte* place,
                         std::array<U32, 4>& words);

inline bool is_vector_atomic(const Instruction& atom) {
  return atom.access_bytes > type_bytes(atom.type);
}

}  // namespace hgemmsim::functional
