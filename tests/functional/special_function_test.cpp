#include <gtest/gtest.h>

#include <vector>

#include "sim/base/platform/sha256.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"
#include "sim/functional/special_functions.hpp"

namespace hgemmsim::functional {
namespace {

using Estimate = U32 (*)(U32);

/// What sin.approx and cos.approx compile to.
template <Estimate kOfTurns>
U32 of_radians(U32 x) {
  const double turns = double{float_of(x)} * 0x1.45f306p-3;
  return kOfTurns(convert(bits_of(turns), Type::f64, Type::f32, {.rounding = Rounding::zero}));
}

std::string hash_of_estimates(Estimate function, U64 first, U64 end, U32 step) {
  std::vector<U32> results;
  for (U64 x = first; x < end; x += step) results.push_back(function(x));
  return sha256({reinterpret_cast<const char*>(results.data()), 4 * results.size()}).substr(0, 16);
}

// The hashes are of an H100's results.
TEST(SpecialFunctions, GiveTheBitsOfARealGpuInEveryBinade) {
  const auto hash = [](Estimate function) {
    return hash_of_estimates(function, 0, U64{16381} << 18, 16381);
  };
  EXPECT_EQ(hash(estimate::rcp), "efc059b41edfd9a6");
  EXPECT_EQ(hash(estimate::rsqrt), "cf74f1b6793e0a03");
  EXPECT_EQ(hash(estimate::sqrt), "7a5a8ffe8c035e19");
  EXPECT_EQ(hash(estimate::ex2), "2ecc22cca9cbd084");
  EXPECT_EQ(hash(estimate::lg2), "bf9f6410f19d4a24");
  EXPECT_EQ(hash(of_radians<estimate::sin>), "ec8cba3206c5147f");
  EXPECT_EQ(hash(of_radians<estimate::cos>), "ba48e4be3188695b");
  EXPECT_EQ(hash(estimate::tanh), "b0e839ca695d3cc5");
}

TEST(SpecialFunctions, GiveTheBitsOfARealGpuAlongTheirTables) {
  const auto hash = [](Estimate function, float from, float to, U32 step = 61) {
    return hash_of_estimates(function, bits_of(from), bits_of(to), step);
  };
  EXPECT_EQ(hash(estimate::rcp, 1, 2), "76f5e3e5d75b0fff");
  EXPECT_EQ(hash(estimate::rsqrt, 1, 4), "dab1e307a823ef1a");
  EXPECT_EQ(hash(estimate::sqrt, 1, 4), "eeaa3da71bcf8d4c");
  EXPECT_EQ(hash(estimate::ex2, 1, 2), "54772d4864d2459c");
  EXPECT_EQ(hash(estimate::lg2, 0.5, 2), "856b2e65582708e0");
  EXPECT_EQ(hash(of_radians<estimate::sin>, 0.5, 2), "4e9a48f2a83275db");
  EXPECT_EQ(hash(estimate::tanh, 0.0625, 16, 4 * 61), "524f915c56afb3ae");
}

}  // namespace
}  // namespace hgemmsim::functional
