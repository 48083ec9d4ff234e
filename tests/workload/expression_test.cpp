#include "sim/workload/expression.hpp"

#include "tests/workload/workload_test.hpp"

namespace hgemmsim {
namespace {

Number value_of(const std::string& text) {
  return evaluate(text, {{"M", std::int64_t{100}}, {"alpha", 1.5}}, {"w.yaml", 3});
}

TEST(Expression, FollowsPrecedenceAndRoundsDown) {
  const std::vector<std::pair<std::string, std::int64_t>> cases = {
      {"2 + 3 * 4", 14},        {"(M + 127) / 128", 1}, {"10 - 3 - 2", 5},
      {"-7 / 2", -4},           {"-7 % 2", 1},          {"7 / -2", -4},
      {"1_024", 1024},          {"0x1E", 30},           {"010", 10},
      {"M % 4 == 0", 1},        {"M <= 99", 0},         {"1 || 0 && 0", 1},
      {"M > 1 && M != 100", 0}, {"\t+M ", 100},         {"6 ^ 3 & 2 | 8", 12},
      {"1 << 2 + 1 >> 1", 4}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value_of(text), Number{expected}) << text;
}

TEST(Expression, TakesAFloatOnItsOwn) {
  EXPECT_EQ(value_of("alpha"), Number{1.5});
  EXPECT_EQ(value_of("-2."), Number{-2.0});
  EXPECT_EQ(value_of("1e-3"), Number{0.001});
  EXPECT_EQ(number_text(2.0), "2.0");
  EXPECT_EQ(value_of(number_text(1e30)), Number{1e30});
}

TEST(Expression, RefusesWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"m + 1", "w.yaml:3: in 'm + 1': 'm' is not a parameter; did you mean 'M'?"},
      {"M / 0", "division by zero"},
      {"M % (M - 100)", "division by zero"},
      {"(M", "')' is missing"},
      {"M +", "a value is missing"},
      {"M 2", "unexpected '2'"},
      {"alpha * 2", "is a float"},
      {"M * 0.5", "'0.5' is not a 64-bit integer"},
      {"0x4000000000000000 * 2", "does not fit 64 bits"},
      {"(-0x7fffffffffffffff - 1) / -1", "does not fit 64 bits"},
      {std::string(100'000, '('), "over 1000 characters"}};
  for (const auto& next : cases)
    EXPECT_THAT([&] { value_of(next.first); }, refuses_with(next.second));
}

TEST(Mnk, TakesEveryUsualSpelling) {
  for (const char* text :
       {"1024,32,8", "1024x32x8", "1_024 X 32 X 8", "1024;32;8", "1024 32  8", "1024×32×8"})
    EXPECT_THAT(mnk_overrides(text), testing::ElementsAre("M=1024", "N=32", "K=8")) << text;
  EXPECT_THAT(mnk_overrides("64"), testing::ElementsAre("M=64", "N=64", "K=64"));
}

TEST(Mnk, RefusesAnythingElse) {
  for (const char* text : {"", "1,2", "1,2,3,4", "0,1,1", "1,-1,1", "1.5,2,3", "4,096", "a,b,c"})
    EXPECT_THAT([&] { mnk_overrides(text); }, refuses_with("three positive sizes")) << text;
}

}  // namespace
}  // namespace hgemmsim
