#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "sim/timing/memory/memory_system.hpp"
#include "sim/timing/memory/read_coalescer.hpp"
#include "sim/timing/sm/l1_cache.hpp"
#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

const std::string kSharedChain = "ld.shared.u32 r0, [r0]; write=0 wait=0";
const std::string kGlobalChain = "ld.global.u32 r0, [r0]; write=0 wait=0";
const std::string kAwaitLoads = "exit; wait=0";

std::uint64_t same_line(const Site& at) { return at.lane * 4; }
std::uint64_t one_bank(const Site& at) { return at.lane * 128; }
/// 512 new bytes for each access of a one-instruction body.
std::uint64_t streaming(const Site& at) {
  return (at.warp << 24) + (at.round + at.pc) * 512 + at.lane * 16;
}

TEST(ReservationTable, FillsGapsAndQueuesBehindABacklog) {
  FineTime now = 0;
  ReservationTable bus(now);
  EXPECT_EQ(bus.reserve(100'000, 4), 100'004);
  EXPECT_EQ(bus.reserve(0, 4), 4);
  for (int i = 2; i < 1000; ++i) ASSERT_EQ(bus.reserve(0, 4), 4 * i);
  now = 5000;
  EXPECT_EQ(bus.reserve(now, 4), 5004);
  EXPECT_EQ(bus.reserve(100'000, 4), 100'008);
}

TEST(Divisor, AgreesWithDivision) {
  std::mt19937_64 random(1);
  for (const std::uint32_t value : {1U, 2U, 3U, 80U, 320U, 65'537U, ~0U}) {
    for (int i = 0; i < 2000; ++i) {
      const std::uint64_t any = random() >> (1 + i % 63);
      const std::uint64_t multiple = any / value * value;
      for (const std::uint64_t number : {any, multiple, std::max<std::uint64_t>(multiple, 1) - 1}) {
        const auto [quotient, remainder] = Divisor(value).divide(number);
        ASSERT_EQ(quotient, number / value);
        ASSERT_EQ(remainder, number % value);
      }
    }
  }
}

TEST(MshrFile, KeepsEveryTimeThatHasNotPassed) {
  std::mt19937 random(1);
  FineTime now = 0;
  SectorCache cache(8, 16);
  MshrFile mshrs(now);
  std::array<Cycle, 64> ready{};
  for (Cycle cycle = 0; cycle < 20'000; now = static_cast<FineTime>(++cycle)) {
    const std::size_t line = random() % ready.size();
    const SectorCache::Entry entry = cache.touch(cache.place(line));
    ASSERT_EQ(std::max(mshrs.find(entry).ready[0], cycle), std::max(ready[line], cycle));
    if (random() % 2 == 0) continue;
    ready[line] = cycle + static_cast<Cycle>(random() % (1 + cycle / 20));
    mshrs.update(entry, {.ready = {ready[line]}}, ready[line]);
  }
}

TEST(SectorCache, ReplacesTheLeastRecentlyUsedLine) {
  std::mt19937 random(1);
  for (const std::size_t ways : {1, 2, 7, 16, 64, 256}) {
    SectorCache cache(1, static_cast<int>(ways));
    std::vector<std::uint64_t> latest_last;
    for (int i = 0; i < 3000; ++i) {
      const std::uint64_t line = random() % (2 * ways) * 0x1'0000'0000;
      const bool present = std::erase(latest_last, line) != 0;
      const bool evicts = latest_last.size() == ways;
      if (evicts) latest_last.erase(latest_last.begin());
      latest_last.push_back(line);
      const SectorCache::Entry entry = cache.touch(cache.place(line));
      ASSERT_EQ(entry.valid, present ? 3 : 0) << ways;
      ASSERT_EQ(entry.evicted, evicts ? 2 : 0) << ways;
      entry.valid = 3;
      entry.dirty = 2;
    }
  }
}

TEST(Dram, AnOpenRowIsFasterThanAClosedOrAConflictingOne) {
  const GpuConfig gpu =
      bare_gpu({"clocks.sm=1000", "clocks.dram=500", "dram.channels=1", "dram.banks=1",
                "dram.bus_width=128", "dram.latency=50", "dram.activate=10", "dram.precharge=15",
                "dram.refresh_time=0", "dram.burst_size=64", "dram.activate_interval=5"});
  const FineTime now = 0;
  Counters counters;
  Dram dram(gpu, 0, now, counters);
  const AddressMap map(gpu);
  EXPECT_EQ(dram.read(map.locate(0), 1, 0), 2 * (10 + 5 + 50));
  EXPECT_EQ(dram.read(map.locate(1), 1, 1024), 1024 + 2 * (2 + 50));
  EXPECT_EQ(dram.read(map.locate(1000), 1, 2048), 2048 + 2 * (15 + 10 + 5 + 50));
  EXPECT_EQ(counters.dram_row_hits, 1);
  EXPECT_EQ(counters.dram_read_bytes, 3 * 64);
}

TEST(Dram, GroupsOfChannelsRefreshInTurn) {
  const GpuConfig gpu = bare_gpu(
      {"clocks.sm=1000", "clocks.dram=1000", "dram.channels=3", "dram.bus_width=384",
       "dram.refresh_group=2", "dram.refresh_interval=1000", "dram.refresh_time=200",
       "dram.latency=50", "dram.activate=0", "dram.activate_interval=0", "dram.refresh_quiet=60"});
  const auto latency = [&](std::uint32_t channel, FineTime time) {
    const FineTime now = 0;
    Counters counters;
    return Dram(gpu, 0, now, counters).read({.channel = channel}, 1, time) - time;
  };
  EXPECT_NEAR(latency(0, 1050), 150 + 52, 16);
  EXPECT_NEAR(latency(1, 1050), 150 + 52, 16);
  EXPECT_EQ(latency(2, 1050), 52);
  EXPECT_NEAR(latency(2, 1550), 150 + 52, 16);

  const FineTime now = 0;
  Counters counters;
  Dram busy(gpu, 0, now, counters);
  for (int time = 900; time < 2000; time += 50)
    EXPECT_EQ(busy.read({}, 1, time), time + 52) << "it is put off";
  EXPECT_GT(busy.read({}, 1, 2000), 2200) << "until the next is due";
}

TEST(AddressMap, GivesEachLineItsOwnPlaceAndFillsTheColumnsEvenly) {
  for (const char* slices : {"l2.slices=80", "l2.slices=6", "l2.slices=96"}) {
    const AddressMap map(bare_gpu({slices}));
    constexpr int kLines = 80 * 4 * 10;
    std::set<std::pair<std::uint32_t, std::uint64_t>> places;
    for (int line = 0; line < kLines; ++line) {
      const LineHome home = map.locate(line);
      ASSERT_LT(home.number, kLines / map.memory_partitions());
      places.emplace(home.memory_partition, home.number);
    }
    EXPECT_EQ(places.size(), kLines) << slices;
  }
}

/// One line of an L2 whose slices and link each move a sector a cycle.
class L2 : public testing::Test {
 protected:
  const GpuConfig gpu =
      bare_gpu({"clocks.sm=1000", "clocks.l2=1000", "l2.latency=80", "l2.link_latency=100",
                "l2.slice_bytes_per_cycle=32", "l2.link_bytes_per_cycle=1280"});
  const FineTime now = 0;
  Counters counters;
  L2Cache l2{gpu, 0, now, counters};
  L2Cache::Target line = l2.find(AddressMap(gpu).locate(7));
  const int home = l2.home_of(line);
};

TEST_F(L2, AFarBurstCrossesTheLinkOnce) {
  EXPECT_EQ(l2.write(home, line, 1, 1, 0), 1 + 80);
  EXPECT_EQ(l2.write(home, line, 2, 2, 512), 512 + 2 + 80);
  EXPECT_EQ(l2.read(home, line, 1, 1024).time, 1024 + 1 + 80);
  EXPECT_EQ(l2.read(1 - home, line, 1, 2048).time, 2048 + 1 + 2 + 2 + 80 + 200);
  EXPECT_EQ(l2.read(1 - home, line, 2, 4096).time, 4096 + 1 + 80);
  EXPECT_EQ(counters.l2_cross_partition_sectors, 2);
  EXPECT_EQ(counters.dram_read_bytes, 0);
}

TEST_F(L2, AReadWaitsUntilAWriteToItsLineHasBeenHome) {
  l2.read(1 - home, line, 1, 0);
  const FineTime acknowledged = l2.write(1 - home, line, 4, 1, 4096);
  EXPECT_EQ(acknowledged, 4096 + 3 + 80 + 200);
  EXPECT_EQ(l2.read(1 - home, line, 1, 4100).time, acknowledged);
}

TEST_F(L2, ARequestPassesTheDataThatWaitForTheLink) {
  const GpuConfig slow = bare_gpu({"l2.link_bytes_per_cycle=10"});
  const auto far_read = [&](int writes) {
    L2Cache cache(slow, 0, now, counters);
    L2Cache::Target other = line;
    other.set.tag += 1;
    for (int i = 0; i < writes; ++i) cache.write(1 - home, other, kWholeLine, 4, 0);
    return cache.read(1 - home, line, 1, 100).time;
  };
  EXPECT_EQ(far_read(8), far_read(0));
}

TEST_F(L2, AHintedMissFillsTheWholeLine) {
  line.fills = true;
  l2.read(1 - home, line, 1, 0);
  EXPECT_EQ(counters.dram_read_bytes, 128);
  EXPECT_EQ(l2.read(1 - home, line, 8, 4096).missed, 0);
}

TEST_F(L2, CompletesTheOldestPartlyWrittenSectorsFromDramWhenItHoldsTooMany) {
  const GpuConfig two_lines = bare_gpu({"l2.partial_size=10KiB"});
  ASSERT_EQ(AddressMap(two_lines).memory_partitions(), 40);
  const auto bytes_read = [&](int lines, int stores_to_each) {
    Counters own;
    L2Cache cache(two_lines, 0, now, own);
    for (std::uint64_t number = 0; std::cmp_less(number, lines); ++number) {
      L2Cache::Target target = cache.find({.number = number});
      target.is_sparse = true;
      for (int i = 0; i < stores_to_each; ++i) cache.write(cache.home_of(target), target, 3, 3, 0);
    }
    return own.dram_read_bytes;
  };
  EXPECT_EQ(bytes_read(2, 1), 0);
  EXPECT_EQ(bytes_read(5, 1), 3 * 64);
  EXPECT_EQ(bytes_read(5, 2), 0);
}

TEST(ReadCoalescer, AResponseServesOneSmForEachOfItsSectors) {
  using enum ReadCoalescer::Outcome;
  const auto outcomes = [](SectorMask sectors, const std::vector<std::uint8_t>& sms,
                           FineTime later = 50) {
    ReadCoalescer coalescer(bare_gpu({"crossbar.merged_reads=4"}));
    L2Request read{.time = 100, .sectors = sectors};
    const std::uint64_t hash = ReadCoalescer::hash_of(read);
    ReadCoalescer::open(coalescer.entry(hash), hash, read);
    read.time = later;
    std::vector<ReadCoalescer::Outcome> found;
    for (const std::uint8_t sm : sms) {
      read.sm = sm;
      found.push_back(coalescer.join(coalescer.entry(hash), hash, read));
    }
    return found;
  };
  EXPECT_EQ(outcomes(kWholeLine, {1, 2, 3, 4}),
            (std::vector{multicast, multicast, multicast, alone}));
  EXPECT_EQ(outcomes(3, {1, 2, 3}), (std::vector{multicast, replayed, multicast}));
  EXPECT_EQ(outcomes(1, {1, 2}), (std::vector{replayed, replayed}));
  EXPECT_EQ(outcomes(kWholeLine, {0, 1}), (std::vector{replayed, multicast}));
  EXPECT_EQ(outcomes(kWholeLine, {1}, 100), std::vector{alone});
}

TEST(SharedMemory, AChainCostsTheLatencyAndEachWavefront) {
  const GpuConfig gpu =
      bare_gpu({"shared.latency=20", "lsu.interval=4", "lsu.wavefront_interval=2"});
  EXPECT_EQ(cycles_per_body({.body = kSharedChain, .tail = kAwaitLoads, .address = same_line}, gpu),
            26);
  EXPECT_EQ(cycles_per_body({.body = kSharedChain, .tail = kAwaitLoads, .address = one_bank}, gpu),
            88);
}

TEST(SharedMemory, TheBanksServeOneWavefrontACycleAndPushBack) {
  const Scripted stream{
      .body = "st.shared.u32 [r0], r1", .rounds = 4, .warps = 4, .address = one_bank};
  EXPECT_EQ(cycles_per_body(stream, bare_gpu()), 4 * 32);
  Scripted longer = stream;
  longer.rounds = 100;
  const Statistics run = time_kernel(longer, bare_gpu());
  EXPECT_GT(stall_cycles(run, Stall::mio_throttle), run.counters.warp_cycles * 3 / 4);
  EXPECT_EQ(run.counters.shared_wavefronts, 400 * 32);
  EXPECT_EQ(run.counters.shared_wavefronts_ideal, 400);
}

TEST(SharedMemory, AFullQueueHoldsUpTheReadOfASpecialRegister) {
  const Scripted kernel{.body = "st.shared.u32 [r0], r1",
                        .tail = "mov.u32 r2, %tid.x; pipe=special\nexit",
                        .unroll = 64,
                        .address = one_bank};
  const Statistics run = time_kernel(kernel, bare_gpu());
  EXPECT_GT(run.instructions[64].warp_cycles[static_cast<int>(Stall::mio_throttle)], 32);
}

TEST(L1, AGlobalAccessHoldsItsRegistersBehindQueuedSharedOnes) {
  const auto held = [](const std::string& space) {
    const Statistics run =
        time_kernel({.body = "st.shared.u32 [r0], r1",
                     .tail = "st." + space + ".u32 [r2], r3; read=0\nnop; wait=0\nexit",
                     .unroll = 4,
                     .address = one_bank},
                    bare_gpu());
    return stall_cycles(run, Stall::long_scoreboard) + stall_cycles(run, Stall::short_scoreboard);
  };
  EXPECT_LT(held("shared"), 32);
  EXPECT_GT(held("global"), 3 * 64);
}

TEST(Fence, OnlyOneBeyondTheBlockGoesToL2) {
  const GpuConfig gpu =
      bare_gpu({"shared.latency=20", "lsu.interval=4", "lsu.wavefront_interval=2"});
  EXPECT_EQ(cycles_per_body({.body = "fence"}, gpu), 26);
  EXPECT_GT(cycles_per_body({.body = "fence.strong"}, gpu),
            2 * gpu.crossbar.latency + gpu.l2.latency);
}

TEST(Fence, TakesItsRoundTrips) {
  const auto cost = [](int trips) {
    return cycles_per_body({.body = "fence.strong"},
                           bare_gpu({fmt::format("lsu.fence_round_trips={}", trips),
                                     "clocks.l2=1980", "l2.partitions=1", "l2.latency=60",
                                     "crossbar.latency=70", "crossbar.latency_spread=50"}));
  };
  EXPECT_EQ(cost(2) - cost(1), 60 + 2 * 70 + 50);
}

TEST(L1, TagsConflictUnlessTheStrideIsAPowerOfTwo) {
  const auto passes = [](std::uint64_t stride) {
    std::vector<LineAccess> lines(kWarpSize);
    for (std::uint64_t lane = 0; lane < kWarpSize; ++lane)
      lines[lane].line = lane * stride / kLineBytes;
    return tag_passes(lines, {.tags_per_cycle = 4, .hashed_tags = true});
  };
  for (std::uint64_t stride = kLineBytes; stride <= 1 << 20; stride *= 2)
    EXPECT_EQ(passes(stride), 8) << stride;
  EXPECT_GT(passes(600), 8);
}

TEST(L1, MissesOnceAndThenHits) {
  const GpuConfig gpu = bare_gpu({"l1.latency=30", "lsu.interval=4", "lsu.wavefront_interval=2"});
  const Scripted chain{.body = kGlobalChain, .tail = kAwaitLoads, .warps = 2, .address = same_line};
  EXPECT_EQ(cycles_per_body(chain, gpu), 36);
  const Counters counters = time_kernel(chain, gpu).counters;
  EXPECT_EQ(counters.l1_miss_sectors, 4);
  EXPECT_EQ(counters.l1_hit_sectors, 4);
  EXPECT_EQ(counters.l2_sectors, 4);
}

TEST(L1, BoundedMissesLimitTheRateToOneBatchARoundTrip) {
  const auto cycles = [](int sectors) {
    const Scripted stream{.body = "ld.global.u32 {r0..r3}, [r4]; write=0",
                          .tail = kAwaitLoads,
                          .rounds = 512,
                          .address = streaming};
    return static_cast<double>(
        time_kernel(stream,
                    bare_gpu({fmt::format("l1.max_miss_sectors={}", sectors), "l2.partitions=1"}))
            .active_cycles);
  };
  EXPECT_NEAR(cycles(16) / cycles(64), 4, 0.3);
}

TEST(L1, StoresJoinWhileTheirLinesAreHeld) {
  const auto sectors = [](const std::string& setting, const std::string& kind = "") {
    // Each writes half a sector of the same eight lines.
    const Scripted halves{
        .body = "st.global" + kind + ".u32 [r0], r1", .unroll = 2, .address = [](const Site& at) {
          return at.lane / 4 * 160 + at.pc * 16 + at.lane % 4 * 4;
        }};
    return time_kernel(halves, bare_gpu({"l1.store_buffer=8", "l1.store_hold=32", setting}))
        .counters.l2_sectors;
  };
  EXPECT_EQ(sectors("l1.store_buffer=8"), 8);
  EXPECT_EQ(sectors("l1.store_buffer=7"), 16);
  EXPECT_EQ(sectors("l1.store_hold=1"), 16);
  EXPECT_EQ(sectors("l1.store_buffer=8", ".strong"), 16);
}

TEST(AsyncCopy, AWaitCoversOnlyTheOlderGroups) {
  const auto wait_cycles = [](int groups_left) {
    const std::string group =
        "cp.async.shared.global [r0], [r2]; bytes=16\ncp.async.commit_group; write=0\n";
    const Scripted kernel{.body = group + "nop\n" + group,
                          .tail = fmt::format("wait_counter 0, {}\nexit", groups_left),
                          .address = streaming};
    return stall_cycles(time_kernel(kernel, bare_gpu({"l1.max_miss_sectors=1"})),
                        Stall::long_scoreboard);
  };
  EXPECT_EQ(wait_cycles(2), 0);
  EXPECT_GT(wait_cycles(1), 400);
  EXPECT_GT(wait_cycles(0), wait_cycles(1) + 400);
}

TEST(Memory, AStreamNearsButNeverBeatsEachBandwidth) {
  const Scripted stream{.body = "ld.global.u32 {r0..r3}, [r4]; write=0",
                        .tail = kAwaitLoads,
                        .rounds = 256,
                        .warps = 8,
                        .blocks = 4,
                        .address = streaming};
  const std::vector<std::pair<std::vector<std::string>, double>> bytes_per_cycle = {
      {{"crossbar.sm_read_bytes_per_cycle=4"}, 16},
      {{"crossbar.gpc_read_bytes_per_cycle=10", "sm.gpcs=1"}, 10},
      {{"l2.slice_bytes_per_cycle=12", "l2.slices=1", "l2.partitions=1"}, 12},
      {{"dram.channels=1", "dram.bus_width=64", "dram.refresh_time=0"}, 16}};
  for (auto [settings, rate] : bytes_per_cycle) {
    settings.insert(settings.end(), {"clocks.sm=1000", "clocks.l2=1000", "clocks.dram=1000"});
    const double least = 256 * 8 * 4 * 512 / rate;
    const Cycle cycles = time_kernel(stream, bare_gpu(settings)).active_cycles;
    EXPECT_GE(cycles, least) << settings[0];
    EXPECT_LE(cycles, least * 1.02) << settings[0];
  }
}

TEST(Memory, ASecondLaunchFindsItsDataInL2) {
  const GpuConfig gpu = bare_gpu();
  ScriptedSource source(
      {.body = kGlobalChain, .tail = kAwaitLoads, .rounds = 20, .address = streaming}, gpu);
  Device device(gpu);
  const Statistics cold = device.run(source, {});
  const Statistics warm = device.run(source, {});
  EXPECT_GE(cold.counters.dram_read_bytes, 20 * 512);
  EXPECT_EQ(warm.counters.dram_read_bytes, 0);
  EXPECT_LT(warm.active_cycles, cold.active_cycles * 2 / 3);
}

TEST(Memory, DirtyLinesReachDramWhenL2IsFull) {
  const Scripted stores{
      .body = "st.global.u32 [r4], {r0..r3}", .rounds = 1024, .address = streaming};
  EXPECT_EQ(time_kernel(stores, bare_gpu()).counters.dram_write_bytes, 0);
  const GpuConfig small = bare_gpu({"l2.size=64 KiB", "l2.slices=1", "l2.partitions=1"});
  EXPECT_EQ(time_kernel(stores, small).counters.dram_write_bytes, (512 - 64) * 1024);
}

}  // namespace
}  // namespace hgemmsim::timing
