#include <gtest/gtest.h>

#include "sim/timing/gpc_clocks.hpp"
#include "sim/timing/gpc_layout.hpp"
#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

GpuConfig clocked_gpu(std::vector<std::string> settings = {}) {
  settings.insert(settings.begin(),
                  {"clocks.pinned=false", "sm.gpcs=2", "clocks.sm=1000", "clocks.tensor_drop=0.2",
                   "clocks.tensor_hold=500", "clocks.switch_drop=0.5", "clocks.switch_time=300",
                   "clocks.load_drop=0", "clocks.load_time=0"});
  return load_gpu("h100", settings);
}

/// GPC 0 holds blocks until `end`, and uses its tensor cores until `tensor_end`.
GpcClocks run_clocks(const GpuConfig& gpu, Cycle tensor_end, Cycle end, std::uint64_t work = 0) {
  GpcClocks clocks(gpu, 0);
  for (Cycle start = 0; start < end; start += 100)
    clocks.advance(start, start + 100,
                   std::array<GpcClocks::Work, 2>{{{1, work, start < tensor_end}}});
  clocks.finish(end);
  return clocks;
}

TEST(Clock, StepsDownForTensorWorkAndDipsOnEachStep) {
  const GpcClocks clocks = run_clocks(clocked_gpu(), 1000, 3000);
  const double microseconds = 300 / 500.0 + 1200 / 800.0 + 300 / 500.0 + 1200 / 1000.0;
  EXPECT_NEAR(clocks.microseconds(), microseconds, 1e-9);
  EXPECT_EQ(clocks.most_cycles(), std::llround(microseconds * 1000)) << "the idle GPC counts most";
}

TEST(Clock, HoldsWithoutTensorWorkOrWhenPinned) {
  for (const GpcClocks& clocks : {run_clocks(clocked_gpu(), 0, 3000),
                                  run_clocks(clocked_gpu({"clocks.pinned=true"}), 1000, 3000)}) {
    EXPECT_NEAR(clocks.microseconds(), 3, 1e-9);
    EXPECT_EQ(clocks.most_cycles(), 3000);
  }
}

TEST(Clock, SinksWithTheSquareOfTheLoad) {
  const GpuConfig gpu = clocked_gpu({"clocks.load_drop=0.4"});
  constexpr std::uint64_t kPeakInAWindow = 132 * 4 * 512 * 100;
  EXPECT_DOUBLE_EQ(run_clocks(gpu, 1000, 1000, kPeakInAWindow).mhz(), 800 * 0.6);
  EXPECT_DOUBLE_EQ(run_clocks(gpu, 1000, 1000, kPeakInAWindow / 2).mhz(), 800 * 0.9);
}

TEST(Clock, OfALaunchIsTheSteppedOneAndItsCyclesAreThoseOfAnIdleGpc) {
  const Statistics run = time_kernel(
      {.body = "mma.m16n8k16.f32.f16 {r8..r11}, {r0..r3}, {r4, r5}, {r8..r11}", .rounds = 4000},
      clocked_gpu());
  EXPECT_NEAR(run.sm_clock_mhz, 800, 5);
  EXPECT_NEAR(run.time_us * 1000, run.cycles, 1);
}

TEST(GpcLayout, PutsTheSpareSmsFirstAndKeepsLargeClustersOffThem) {
  const SmConfig sm = load_gpu("h100", {"sm.count=14", "sm.gpcs=3", "sm.spare_count=2"}).sm;
  EXPECT_EQ(gpc_of_each_sm(sm), (std::vector{1, 1, 0, 1, 2, 0, 1, 2, 1, 2, 1, 2, 2, 2}));
  EXPECT_EQ(sms_for_clusters(sm, 2)[1], (std::vector{0, 1, 3, 6, 8, 10}));
  EXPECT_EQ(sms_for_clusters(sm, 4)[1], (std::vector{3, 6, 8, 10}));
}

}  // namespace
}  // namespace hgemmsim::timing
