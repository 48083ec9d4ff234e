#pragma once

#include <concepts>
#include <limits>
#include <string>
#include <utility>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// Converts a number to an integer type, dropping any fraction. Throws InputError if it is out of
/// that type's range.
template <std::integral To, class From>
constexpr To narrow(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::floating_point<From>) {
    // The largest value of To may not be exact in From, but the power of two above it is.
    if (value >= static_cast<From>(Limits::min()) && value < static_cast<From>(Limits::max()) + 1)
      return static_cast<To>(value);
  } else if (std::in_range<To>(value)) {
    return static_cast<To>(value);
  }
  throw InputError("a count or duration of " + std::to_string(value) +
                   " is outside the simulator's range for it, " + std::to_string(Limits::min()) +
                   " to " + std::to_string(Limits::max()));
}

}  // namespace hgemmsim
