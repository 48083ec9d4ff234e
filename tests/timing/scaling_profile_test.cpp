#include "sim/timing/scaling_profile.hpp"

#include <gtest/gtest.h>

namespace hgemmsim {
namespace {

TEST(ScalingProfile, ChargesALoopItsBusiestCoreAndKeepsTheRestSerial) {
  // 17 equal tasks take two rounds on 16 cores. They were measured on two threads.
  const std::vector<ThreadTeam::LoopTimes> loops = {{9, std::vector<double>(17, 1)}};
  ScalingProfile profile;
  EXPECT_TRUE(profile.empty());
  profile.add_window(12, loops);
  EXPECT_DOUBLE_EQ(profile.serial_share(), 3.0 / 20);
  EXPECT_DOUBLE_EQ(profile.imbalance(), 32.0 / 17);
  EXPECT_DOUBLE_EQ(profile.projected_speedup(), 20.0 / 5);
}

}  // namespace
}  // namespace hgemmsim
