#include "sim/sync/cluster_sync.hpp"

#include <gmock/gmock.h>

namespace hgemmsim {
namespace {

TEST(ClusterBarrier, APhaseCompletesWhenEveryWarpHasArrivedOrExited) {
  ClusterBarrier barrier(3);
  EXPECT_FALSE(barrier.arrive(0));
  EXPECT_FALSE(barrier.exit(1));
  EXPECT_EQ(barrier.missing_warps(barrier.phase_of(0)), 1);
  EXPECT_TRUE(barrier.arrive(2));
  EXPECT_FALSE(barrier.arrive(2));
  EXPECT_EQ(barrier.missing_warps(barrier.phase_of(0)), 0);
  EXPECT_EQ(barrier.missing_warps(barrier.phase_of(2)), 1);
  EXPECT_TRUE(barrier.exit(0));
}

/// Two blocks of one warp each.
ClusterSync two_blocks() {
  Launch launch;
  launch.block.x = kWarpSize;
  launch.cluster.x = 2;
  return {Program{}, launch};
}

TEST(ClusterSyncWaits, AClusterWaitLastsUntilTheOtherBlockArrives) {
  ClusterSync sync = two_blocks();
  const Instruction wait{.opcode = Opcode::cluster_wait};
  sync.arrive(0);
  sync.begin_wait(0, wait, {});
  EXPECT_FALSE(sync.try_end_wait(0));
  EXPECT_EQ(sync.describe_wait(0), "for the cluster barrier, which 1 warps have not reached");
  sync.arrive(1);
  EXPECT_TRUE(sync.try_end_wait(0));
  EXPECT_EQ(sync.wait_of(0), nullptr);
}

TEST(ClusterSyncWaits, EachBlockHasItsOwnMbarrierAtAnOffset) {
  ClusterSync sync = two_blocks();
  const Instruction wait{.opcode = Opcode::mbarrier_try};
  const std::uint32_t own = address_in_block(1, 0x400);
  const std::uint32_t other = address_in_block(0, 0x400);
  for (const std::uint32_t barrier : {own, other})
    sync.signal({.kind = Signal::Kind::init, .barrier = barrier, .count = 1});
  const std::vector<Signal> phases = {{.kind = Signal::Kind::wait, .barrier = own, .lanes = 6}};
  sync.begin_wait(1, wait, phases);
  EXPECT_TRUE(sync.signal({.barrier = other, .count = 1}));
  EXPECT_FALSE(sync.try_end_wait(1));
  EXPECT_EQ(sync.give_up(1), 6U);
  sync.begin_wait(1, wait, phases);
  EXPECT_TRUE(sync.signal({.barrier = own, .count = 1}));
  EXPECT_TRUE(sync.try_end_wait(1));
}

}  // namespace
}  // namespace hgemmsim
