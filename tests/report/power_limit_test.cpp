#include "sim/report/power_limit.hpp"

#include <gtest/gtest.h>

#include "sim/config/load_config.hpp"

namespace hgemmsim {
namespace {

/// 400 W above idle at 1,000 MHz, and power that follows the square of the clock.
GpuConfig limited_gpu(const std::string& setting = "power.limit=500") {
  return load_gpu("h100", {"clocks.sm=1000", "energy.idle_power=100", "power.limit=500",
                           "scaling.clock_share=0", "scaling.leakage_share=0",
                           "power.voltage_exponent=1", "power.tensor_limit=0.6", setting});
}

TEST(PowerLimit, LowersTheClockUntilThePowerFits) {
  EXPECT_EQ(max_sustained_mhz({.mhz = 1000, .watts = 400}, limited_gpu()), 1000);
  const PowerDemand heavy{.mhz = 1000, .watts = 1600};
  EXPECT_NEAR(max_sustained_mhz(heavy, limited_gpu()), 500, 0.01);
  EXPECT_EQ(max_sustained_mhz(heavy, limited_gpu("power.limit=0")), 1000);
  EXPECT_EQ(max_sustained_mhz(heavy, limited_gpu("clocks.pinned=true")), 1000);
  EXPECT_EQ(max_sustained_mhz(heavy, limited_gpu("power.limit=50")), 100);
}

TEST(PowerLimit, KeepsTheTensorCoresWithinTheirOwn) {
  EXPECT_NEAR(max_sustained_mhz({.mhz = 900, .tensor_share = 0.9}, limited_gpu()), 600, 0.01);
}

TEST(PowerLimit, DoesNotStretchTheTimeOfDram) {
  EXPECT_DOUBLE_EQ((PowerDemand{.mhz = 1000}.speed(500)), 0.5);
  EXPECT_DOUBLE_EQ((PowerDemand{.mhz = 1000, .dram_share = 0.75}.speed(500)), 0.8);
  EXPECT_DOUBLE_EQ((PowerDemand{.mhz = 400}.speed(500)), 1);
}

}  // namespace
}  // namespace hgemmsim
