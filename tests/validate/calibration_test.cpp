#include <set>

#include "sim/config/keys.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"
#include "validate/calibration/calibrate.hpp"

namespace hgemmsim {
namespace {

TEST(SolveFor, FindsTheValueOfARisingOrAFallingReading) {
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 45, [](double latency) { return latency + 12; }), 33);
  EXPECT_NEAR(solve_for({120, 1, 1000, false}, 8, [](double rate) { return 512 / rate; }), 64, 0.5);
  EXPECT_EQ(solve_for({0, 0, 1000, true}, 19, [](double added) { return 14 + added; }), 5);
}

TEST(SolveFor, KeepsAValueThatIsRightOrThatExplainsNothing) {
  EXPECT_EQ(solve_for({200, 1, 1000, true}, 201, [](double value) { return value; }), 200);
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 90, [](double) { return 30.0; }), 20);
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 90, [](double value) { return 30 + value / 100; }), 20);
}

TEST(Microbenchmarks, EachHasANameOfItsOwnAReadingAndARealKey) {
  GpuConfig gpu = load_gpu("h100");
  const std::vector<Key> keys = keys_of(gpu);
  const std::vector<Readings> stored = {load_readings("h100"), load_readings("H200")};
  std::set<std::string> names;
  for (const Microbenchmark& next : load_microbenchmarks({})) {
    EXPECT_TRUE(names.insert(next.name).second) << next.name;
    EXPECT_TRUE(stored[0].values.contains(next.name) || stored[1].values.contains(next.name))
        << next.name;
    EXPECT_TRUE(next.key.empty() || std::ranges::count(keys, next.key, &Key::name) == 1)
        << next.key;
  }
}

class Calibration : public Cli {
 protected:
  void SetUp() override {
    if (!installed_toolkit()) GTEST_SKIP() << "the microbenchmarks need the CUDA Toolkit";
  }
};

TEST_F(Calibration, RecoversAKeyFromTheReadingsOfARealGpu) {
  write_file(path("wrong.yaml"), "version: 1\nextends: h100\nshared: {latency: 40}\n");
  const Outcome outcome = start({"hgemmsim", "calibrate", "shared.latency", "--readings", "h200",
                                 "--base", "wrong.yaml", "-o", "card.yaml"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const GpuConfig card = load_gpu(path("card.yaml"));
  const GpuConfig h200 = load_gpu("h200");
  EXPECT_EQ(card.shared.latency, h200.shared.latency);
  EXPECT_EQ(card.l2.bytes, h200.l2.bytes);
  EXPECT_EQ(card.dram.channels, h200.dram.channels);
  EXPECT_EQ(card.l2.slices, h200.l2.slices);
}

TEST_F(Calibration, HoldsForKernelsThatWereHeldOut) {
  for (const std::string gpu : {"h100", "h200"}) {
    Words command = {"hgemmsim",
                     "validate",
                     "--measurements",
                     gpu + "-held-out",
                     "--timing-only",
                     "--max-mean-error",
                     "6",
                     "--max-error",
                     "15"};
    for (const std::string name : {"skinny", "mma-transposed", "wgmma-cp-async"})
      command.push_back(source("validate/held_out/" + name + ".yaml"));
    const Outcome outcome = start(command);
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  }
}

TEST_F(Calibration, TheLimitOnTheErrorSetsTheExitStatus) {
  const Words command = {"hgemmsim",         "microbench", "lds32_latency", "--readings", "h100",
                         "--max-mean-error", "2"};
  EXPECT_EQ(start(command).status, 0);
  EXPECT_EQ(start(command + Words{"--set", "shared.latency=30"}).status, 1);
}

TEST_F(Cli, CalibrationRefusesWhatItCannotUse) {
  expect_refusal(2, {"microbench", "--readings", "h100", "no-such-thing"},
                 {"no line has 'no-such-thing'"});
  expect_refusal(2, {"calibrate", "--readings", "a100"}, {"no stored readings", "h100"});
  expect_refusal(2, {"calibrate", "--readings", "h100", "TLB"}, {"sets a key"});
  expect_refusal(2, {"calibrate", "--readings", source("validate/measurements/h100.json")},
                 {"not a file from `hgemmsim microbench`"});
  expect_refusal(2, {"microbench", "--readings", "h100", "--gpu", "a100"}, {"does not describe"});
}

}  // namespace
}  // namespace hgemmsim
