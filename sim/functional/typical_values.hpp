#pragma once

#include <optional>

#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// A copy of the program whose if statements and guards do not depend on floating-point data.
/// Wherever such a value from memory would reach one, an ordinary positive number takes its place.
/// Divisions and square roots then take their fast paths, and tests for zero, infinity and NaN
/// fail. Integers stay as they are, and so does any value that reaches an address or a loop's
/// trip count. The copy serves only for timing. None if nothing had to be replaced.
std::optional<Program> with_typical_values(const Program& program);

}  // namespace hgemmsim::functional
