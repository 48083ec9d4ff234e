#pragma once

#include <cstdint>

#include "sim/base/numbers.hpp"

namespace hgemmsim::timing {

/// Divides numbers below 2^63 by a fixed divisor, as a multiplication by its reciprocal.
class Divisor {
 public:
  struct Result {
    std::uint64_t quotient, remainder;
  };

  explicit Divisor(std::uint32_t value)
      : value_(value), reciprocal_(divide_up<std::uint64_t>(std::uint64_t{1} << 63, value)) {}

  std::uint64_t value() const { return value_; }

  Result divide(std::uint64_t number) const {
    const auto quotient = static_cast<std::uint64_t>(__uint128_t{number << 1} * reciprocal_ >> 64);
    const std::uint64_t remainder = number - quotient * value_;
    // The reciprocal is rounded up, so the quotient of a huge number can be one too large.
    if (remainder >= value_) [[unlikely]]
      return {number / value_, number % value_};
    return {quotient, remainder};
  }

 private:
  std::uint64_t value_, reciprocal_;
};

/// A hashed interleaving over channels, slices, sets or banks: consecutive numbers go round the
/// units in order, and each round starts at a hashed unit. A dense range spreads evenly, and no
/// stride causes partition camping.
class Interleaving {
 public:
  struct Position {
    std::uint32_t unit;
    std::uint64_t round;
  };

  explicit Interleaving(std::uint32_t units) : units_(units) {}

  std::uint32_t units() const { return static_cast<std::uint32_t>(units_.value()); }

  Position locate(std::uint64_t number) const {
    const std::uint64_t units = units_.value();
    const auto [round, in_round] = units_.divide(number);
    const std::uint64_t unit = in_round + ((mix_bits(round) >> 32) * units >> 32);
    return {static_cast<std::uint32_t>(unit < units ? unit : unit - units), round};
  }

 private:
  Divisor units_;
};

}  // namespace hgemmsim::timing
