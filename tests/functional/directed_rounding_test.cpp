// Directed rounding without the host's rounding modes, against the host's.
#include "sim/functional/directed_rounding.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <random>

namespace hgemmsim::functional {
namespace {

template <class Real>
Real on_host(Arithmetic operation, const std::array<Real, 3>& operands, int mode) {
  const volatile Real a = operands[0];
  const volatile Real b = operands[1];
  const volatile Real c = operands[2];
  std::fesetround(mode);
  const volatile Real result = operation == Arithmetic::sum           ? a + b
                               : operation == Arithmetic::product     ? a * b
                               : operation == Arithmetic::quotient    ? a / b
                               : operation == Arithmetic::square_root ? std::sqrt(a)
                                                                      : std::fma(a, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

/// Random bits, values with few bits, special values, and operands that nearly cancel.
template <class Real, class Bits>
std::array<Real, 3> random_operands(std::mt19937_64& random) {
  using Limits = std::numeric_limits<Real>;
  const std::array<Real, 6> special = {
      0, 1, Limits::max(), Limits::min(), Limits::denorm_min(), Limits::infinity()};
  std::array<Real, 3> x;
  for (Real& value : x) {
    const int kind = random() % 4;
    value = kind == 0   ? std::bit_cast<Real, Bits>(random())
            : kind == 1 ? special[random() % special.size()]
                        : std::ldexp(Real(random() >> random() % 64), int(random() % 80) - 70);
    if (random() % 2 != 0) value = -value;
  }
  if (random() % 8 == 0) x[1] = -x[0];
  if (random() % 4 == 0) x[2] = -x[0] * x[1];
  return x;
}

template <class Real, class Bits>
void expect_the_hosts_results(Type type) {
  std::mt19937_64 random(1);
  const auto bits = [](Real value) -> U64 { return std::bit_cast<Bits>(value); };
  for (int round = 0; round < 30'000; ++round) {
    const std::array<Real, 3> x = random_operands<Real, Bits>(random);
    const std::array<U64, 3> operands = {bits(x[0]), bits(x[1]), bits(x[2])};
    for (const auto& [operation, count] : {std::pair{Arithmetic::sum, 2},
                                           {Arithmetic::product, 2},
                                           {Arithmetic::fused_multiply_add, 3},
                                           {Arithmetic::quotient, 2},
                                           {Arithmetic::square_root, 1}}) {
      const U64 nearest = bits(on_host(operation, x, FE_TONEAREST));
      for (const auto& [rounding, mode] : {std::pair{Rounding::zero, FE_TOWARDZERO},
                                           {Rounding::down, FE_DOWNWARD},
                                           {Rounding::up, FE_UPWARD}}) {
        ASSERT_EQ(
            round_directed(operation, std::span(operands).first(count), nearest, type, rounding),
            bits(on_host(operation, x, mode)))
            << std::hexfloat << x[0] << " " << x[1] << " " << x[2] << ", operation "
            << static_cast<int>(operation) << ", mode " << mode;
      }
    }
  }
}

TEST(DirectedRounding, OfFloatsIsTheHosts) { expect_the_hosts_results<float, U32>(Type::f32); }
TEST(DirectedRounding, OfDoublesIsTheHosts) { expect_the_hosts_results<double, U64>(Type::f64); }

}  // namespace
}  // namespace hgemmsim::functional
