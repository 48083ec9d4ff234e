#pragma once

#include <cstdint>

namespace hgemmsim {

/// A time or a duration, in cycles of the SM clock.
using Cycle = std::int64_t;
/// A time later than any event. Durations can be added to it without overflow.
constexpr Cycle kNever = Cycle{1} << 61;

template <class T>
constexpr T divide_up(T value, T unit) {
  return (value + unit - 1) / unit;
}

template <class T>
constexpr T round_up(T value, T unit) {
  return divide_up(value, unit) * unit;
}

/// The SplitMix64 finaliser: every bit of the result depends on every bit of `x`.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

}  // namespace hgemmsim
