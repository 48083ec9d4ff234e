#include <gmock/gmock.h>

#include "sim/sampling/block_model.hpp"
#include "sim/sampling/follower_offsets.hpp"
#include "sim/sampling/loop_cuts.hpp"

namespace hgemmsim::sampling {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

TEST(BlockModel, AnOlderClusterEndsFirstAndLeavesTheLastOneAlone) {
  const Rates::Table table = {{}, {3}, {3, 1}};
  const Rates rates{.first_wave = table, .later = table, .other_weight = 2};
  // The first ends at 100, when the second has done 100. That one needs 200 / 3 more, in which the
  // third does a third as much, and the third does its rest alone.
  const std::vector<Work> clusters(3, {.loop = 200, .other = 50});
  EXPECT_NEAR(schedule_clusters(clusters, 1, rates), 100 + 200.0 / 3 + 700.0 / 9, 1e-9);
}

TEST(BlockModel, ALongLastClusterSetsTheEnd) {
  const Rates rates{.first_wave = {{}, {1}}, .later = {{}, {2}}};
  EXPECT_DOUBLE_EQ(schedule_clusters(std::vector<Work>{{10}, {30}, {100}}, 2, rates), 10 + 50);
}

TEST(RateMeter, FindsTheLoopsRateAndTheCostOfTheRest) {
  // Each block spends 1,000 cycles on 100 other instructions, then 10,000 on 20,000 in its loop.
  RateMeter meter(1, 100, 0);
  Work total;
  Cycle now = 0;
  for (std::uint64_t block = 0; block < 4; ++block) {
    ClusterProgress cluster{.number = block};
    for (int window = 0; window < 110; ++window) {
      const Work work = window < 10 ? Work{.other = 10} : Work{.loop = 200};
      cluster.done += work;
      cluster.loop_since_other += work.loop;
      meter.observe(now += 100, std::array<const ClusterProgress*, 1>{&cluster}, total += work);
    }
  }
  meter.finish();
  const Rates rates = RateMeter::combine(std::array<const RateMeter*, 1>{&meter});
  EXPECT_THAT(rates.later[1], ElementsAre(DoubleNear(2, 1e-9)));
  EXPECT_NEAR(rates.other_weight, 20, 1e-9);
}

TEST(LoopCuts, AProducerAndAConsumerSkipTheSameWaits) {
  // The producer's loop is unrolled three times, and the consumer's is not.
  const PeriodicLoop producer{{.back_edge = 0, .visit = 1, .period = 2, .periods = 99}, {0, 0}, 6};
  const PeriodicLoop consumer{
      {.back_edge = 1, .visit = 2, .period = 4, .periods = 149}, {1, 1, 1, 1}, 4};
  const CutCluster cut = cut_loops({{200, 600}, {{producer}, {consumer}}}, 0.1);
  EXPECT_EQ(cut.jumps[0].at(0).periods * 6, 528);
  EXPECT_EQ(cut.jumps[1].at(0).periods * 4, 528);
  EXPECT_THAT(cut.executions, ElementsAre(200 - 528 / 3, 600 - 528));
}

TEST(LoopCuts, NoWarpSkipsWaitsThatAnotherCannot) {
  const PeriodicLoop long_enough{{.period = 1, .periods = 100}, {0}, 1};
  const PeriodicLoop no_jump{{.back_edge = 1}, {1}, 1};
  EXPECT_TRUE(cut_loops({{100, 100}, {{long_enough}, {no_jump}}}, 0.1).jumps[0].empty());
}

TEST(FollowerOffsets, FollowEachTileOfAPersistentBlock) {
  const AccessTable table({{}, {.warp = 0}});
  const std::vector<MemoryRegion> regions = {{"A", 0x10000, 0x80000}};
  const AddressStream leader{{{0x10000, 0x10080, 0x40000, 0x40080}}};
  const std::vector<AddressStream> followers = {{{{0x20000, 0x20080, 0x70020, 0x700a0}}}, {{{}}}};
  FollowerOffsets offsets(table, leader, followers, {{1, 1}, {2, 2}}, regions);
  for (const int address : {0x10000, 0x10040, 0x10080, 0x40000}) offsets.note_execution(0, address);

  const std::uint64_t end = 0x90000 / kLineBytes;
  EXPECT_THAT(offsets.offsets(1, 0x10100 / kLineBytes),
              ElementsAre(Offset{0x10000 / kSectorBytes, end}, Offset{}));
  EXPECT_THAT(offsets.offsets(1, 0x40100 / kLineBytes),
              ElementsAre(Offset{0x30020 / kSectorBytes, end}, Offset{}));
  EXPECT_THAT(offsets.offsets(0, 0), ElementsAre(Offset{1, 1}, Offset{2, 2}));
}

}  // namespace
}  // namespace hgemmsim::sampling
