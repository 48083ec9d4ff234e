#include "sim/sync/block_barriers.hpp"

#include <gmock/gmock.h>

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<int> released_warps(BlockBarriers<int>& barriers) {
  std::vector<int> warps;
  barriers.release_completed([&](const auto& barrier) {
    warps.insert(warps.end(), barrier.waiters.begin(), barrier.waiters.end());
  });
  return warps;
}

TEST(BlockBarriers, TheLastWarpReleasesAllInOrderOfArrivalAndTheBarrierIsReusable) {
  BlockBarriers<int> barriers(3);
  for (int round = 0; round < 2; ++round) {
    barriers.arrive_and_wait({}, 2);
    barriers.arrive_and_wait({}, 0);
    EXPECT_THAT(released_warps(barriers), IsEmpty());
    barriers.arrive_and_wait({}, 1);
    EXPECT_THAT(released_warps(barriers), ElementsAre(2, 0, 1));
    EXPECT_FALSE(barriers.all_warps_wait());
  }
}

TEST(BlockBarriers, AProducerArrivesWithoutWaiting) {
  BlockBarriers<int> barriers(8);
  barriers.arrive({.barrier = 15, .expected_warps = 2});
  EXPECT_THAT(released_warps(barriers), IsEmpty());
  barriers.arrive_and_wait({.barrier = 15, .expected_warps = 2}, 5);
  EXPECT_THAT(released_warps(barriers), ElementsAre(5));
}

TEST(BlockBarriers, AnExitCompletesOnlyABarrierForAllWarps) {
  for (const int expected : {BarrierArrival::kAllWarps, 2}) {
    BlockBarriers<int> barriers(2);
    barriers.arrive_and_wait({.expected_warps = expected}, 0);
    barriers.exit_warp();
    EXPECT_EQ(released_warps(barriers).empty(), expected == 2);
    EXPECT_EQ(barriers.all_warps_wait(), expected == 2);
  }
}

TEST(BlockBarriers, ResetForgetsTheArrivalsOfThePreviousBlock) {
  BlockBarriers<int> barriers(2);
  barriers.arrive({});
  barriers.reset(2);
  barriers.arrive_and_wait({}, 0);
  EXPECT_THAT(released_warps(barriers), IsEmpty());
}

TEST(BarrierArrival, KeepsTheEncodingOfStoredTraces) {
  EXPECT_EQ((BarrierArrival{.barrier = 3, .expected_warps = 4}.pack()), 0x43);
  EXPECT_EQ(BarrierArrival::unpack(0x43).barrier, 3);
  EXPECT_EQ(BarrierArrival::unpack(0x43).expected_warps, 4);
}

}  // namespace
}  // namespace hgemmsim
