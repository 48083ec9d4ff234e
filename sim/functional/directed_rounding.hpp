#pragma once

#include <span>

#include "sim/functional/number_formats.hpp"

// Arithmetic that rounds toward zero, down or up. It does not use the host's rounding modes, which
// WebAssembly lacks.
namespace hgemmsim::functional {

/// `product` multiplies two or three operands, of which the third is a power of two.
enum class Arithmetic : std::uint8_t { sum, product, fused_multiply_add, quotient, square_root };

/// The result for operands of f32 or f64, given as bits. `nearest` is the result when rounding to
/// nearest, which also serves if an operand is not finite or the result is undefined.
U64 round_directed(Arithmetic operation, std::span<const U64> operands, U64 nearest, Type type,
                   Rounding rounding);

}  // namespace hgemmsim::functional
