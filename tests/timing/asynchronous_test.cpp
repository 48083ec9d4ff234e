#include <fmt/format.h>

#include <numeric>

#include "sim/config/load_config.hpp"
#include "sim/timing/device.hpp"
#include "sim/timing/sm/tensor_queue.hpp"
#include "tests/expect_error.hpp"
#include "tests/trace/trace_helpers.hpp"

namespace hgemmsim::timing {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Settings = std::vector<std::string>;

/// Fetching instructions takes no time here, unless `settings` say so.
Statistics time_trace(const std::string& lines, Settings settings = {}) {
  settings.insert(settings.begin(),
                  {"fetch.miss_latency=0", "fetch.miss_interval=0", "fetch.cold_latency=0"});
  const auto trace = trace_of(lines);
  return Device(load_gpu("h100", settings)).run(*make_replay(*trace, trace->header().program), {});
}

Cycle cycles_of_trace(const std::string& lines, const Settings& settings = {}) {
  return time_trace(lines, settings).active_cycles;
}

Cycle cycles_added(const std::string& lines, const std::string& key, int from, int to) {
  return cycles_of_trace(lines, {fmt::format("{}={}", key, to)}) -
         cycles_of_trace(lines, {fmt::format("{}={}", key, from)});
}

std::string wgmma_chain(int n, const char* a, int count, int threads = 128) {
  return fmt::format(
      "block {}\nwarp all\nrepeat {}\nwgmma.m64n{}k16.f32.f16 {{r8..r{}}}, {}, r2.b64, 0\nend\n"
      "wgmma.commit_group\nwgmma.wait_group 0",
      threads, count, n, 7 + n / 2, a);
}

TEST(Wgmma, TakesTheLongerOfItsShapeAndItsOperands) {
  const auto interval = [](int n, const char* a, int threads = 128, const Settings& settings = {}) {
    return (cycles_of_trace(wgmma_chain(n, a, 40, threads), settings) -
            cycles_of_trace(wgmma_chain(n, a, 20, threads), settings)) /
           20;
  };
  EXPECT_EQ(interval(256, "r0.b64"), 128);
  EXPECT_EQ(interval(32, "r0.b64"), 24);
  EXPECT_EQ(interval(32, "{r4..r7}"), 16);
  EXPECT_EQ(interval(256, "r0.b64", 256), 256);
  EXPECT_EQ(interval(256, "r0.b64", 128, {"tensor.units=4"}), 80);
  EXPECT_EQ(interval(256, "r0.b64", 128, {"shared.banks=16"}), 160);
  // A warp's 16 x 256 x 16 multiply-adds, one a cycle, are more than 16 bits can count.
  EXPECT_EQ(interval(256, "r0.b64", 128, {"tensor.m=1", "tensor.n=1", "tensor.k=1"}), 65'536);
}

TEST(TensorCore, EachTypeRunsAtItsOwnRate) {
  const auto interval = [](const char* mma, const std::string& rate) {
    const auto chain = [&](int count) {
      return cycles_of_trace(
          fmt::format("warp all\nrepeat {}\n{} {{r8..r11}}, {{r0, r1}}, r2, {{r8..r11}}\nend",
                      count, mma),
          {"tensor.m=1", "tensor.n=1", "tensor.k=1", "tensor.rates." + rate});
    };
    return (chain(4) - chain(2)) / 2;
  };
  EXPECT_EQ(
      interval("mma.m16n8k8.f32.bf16", "bf16=0.5") - interval("mma.m16n8k8.f32.bf16", "bf16=1"),
      16 * 8 * 8);
  EXPECT_EQ(interval("mma.m16n8k8.f32.f16", "bf16=0.5"),
            interval("mma.m16n8k8.f32.bf16", "bf16=1"));
  // The result's latency, and so the stall count, is beyond 16 bits.
  EXPECT_EQ(
      interval("mma.m16n8k16.s32.s8", "int8=0.015625") - interval("mma.m16n8k16.s32.s8", "int8=1"),
      16 * 8 * 16 * 63);
}

TEST(Wgmma, CountsItsWorkAndFollowsItsKeys) {
  const std::string chain = wgmma_chain(64, "r0.b64", 20);
  EXPECT_EQ(time_trace(chain).counters.tensor_multiply_adds, 20 * 64 * 64 * 16);
  EXPECT_EQ(cycles_added(chain, "wgmma.latency", 10, 110), 100);
  const auto waited = [&](const char* queue) {
    return time_trace(chain, {queue}).warp_cycles[static_cast<int>(Stall::gmma)];
  };
  EXPECT_GT(waited("wgmma.queue=2"), waited("wgmma.queue=16"));
}

TEST(Wgmma, AWaitIsForTheWholeWarpgroupAndOnlyForOlderGroups) {
  const auto cycles = [](int pending) {
    const std::string product = "wgmma.m64n8k16.f32.f16 {r8..r11}, r0.b64, r2.b64, 0\n";
    const std::string commit = "wgmma.commit_group\n";
    return cycles_of_trace(
        fmt::format("block 128\nwarp 0\n{0}{1}{0}{1}wgmma.wait_group {2}\nnanosleep 2000\n"
                    "warp 1..3\n{0}{1}{0}nanosleep 1000\n{0}{1}",
                    product, commit, pending));
  };
  EXPECT_NEAR(cycles(0) - cycles(1), 1980, 60);
}

TEST(Wgmma, AGroupStartsWhenItsLastWarpArrives) {
  const Statistics run =
      time_trace(fmt::format("block 128\nwarp 0..2\n{0}warp 3\nnanosleep 1000\n{0}",
                             "wgmma.m64n8k16.commits.f32.f16 {r8..r11}, r0.b64, r2.b64, 0\n"));
  EXPECT_NEAR(run.warp_cycles[static_cast<int>(Stall::gmma)], 3 * 1980, 60);
}

/// Cycles that each copy of `instruction` takes in a fifth warp, beside a long chain of wgmma.
double cycles_beside_wgmma(const char* product, const std::string& instruction) {
  const auto cycles = [&](int count) {
    std::string body;
    for (int i = 0; i < count; ++i) body += instruction + "\n";
    return cycles_of_trace(
        fmt::format("isa sass\nblock 160\nwarp 0..3\nrepeat 200\n{}, r0.b64, r2.b64, 0\nend\n"
                    "warp 4\n{}nanosleep 20000; wait=0",
                    product, body),
        {"clocks.pinned=true", "fetch.gpc_miss_interval=0"});
  };
  return static_cast<double>(cycles(192) - cycles(64)) / 128;
}

TEST(Wgmma, LeavesOtherWarpsOnlyTurnsAtTheRegistersAndBanks) {
  const char* const f32 = "wgmma.m64n256k16.f32.f16 {r8..r135}";
  const char* const f16 = "wgmma.m64n256k16.f16.f16 {r8..r71}";
  const char* const logic = "xor.b32 r0, r2, r3; stall=2";
  EXPECT_NEAR(cycles_beside_wgmma(f16, logic), 2, 0.1);
  EXPECT_NEAR(cycles_beside_wgmma(f32, logic), 4, 0.1);
  // Four wavefronts each, and at most one in wgmma.load_interval cycles.
  EXPECT_GE(cycles_beside_wgmma(f32, "ld.shared.u32 {r4..r7}, [r1]; at=16*lane write=0"), 16);
}

TEST(TensorQueue, RunsInOrderAndLeavesGapsInEachStep) {
  const GpuConfig gpu = load_gpu(
      "h100", {"wgmma.queue=4", "wgmma.window=2", "wgmma.latency=30", "wgmma.step_gap=12"});
  const ProductCost cost{.cycles = 128,
                         .cycles_alone = 144,
                         .step_cycles = 64,
                         .step_bank_cycles = 40,
                         .has_word_sums = true};
  TensorQueue queue(gpu, false);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(queue.add(cost, 0), 0);
  EXPECT_EQ(queue.add(cost, 0), 144);
  EXPECT_EQ(queue.free(), 144 + 3 * 128);
  EXPECT_EQ(queue.admitted(), 144 + 2 * 128 + 30);

  constexpr Cycle kStepBegins = 144;
  EXPECT_EQ(queue.pass_banks(4, false, kStepBegins), kStepBegins + 40 + 4);
  EXPECT_EQ(queue.pass_banks(30, false, kStepBegins), kStepBegins + 64 + 40 + 6);
  Operation wide_multiply;
  wide_multiply.holds_dispatch = 1;
  EXPECT_EQ(queue.register_turn(wide_multiply, kStepBegins + 11), kStepBegins + 11);
  EXPECT_EQ(queue.register_turn(wide_multiply, kStepBegins + 12), kStepBegins + 64);
}

std::string bulk_loads(int expected_bytes, int copies, int rows, const char* wait = "") {
  return fmt::format(
      "warp 0\nmbarrier.init.shared [r0], 1; on=1 at=0x400 with=1\n"
      "mbarrier.arrive.shared [r0], 1, r1; on=1 at=0x400 with={}\nrepeat {}\n"
      "cp.tensor.shared.global [r0], [r2.b64], r0; on=1 tile=0x10000 row=128 rows={}*4096 "
      "mbarrier=0x400\nend\nmbarrier.try_wait.shared p0, [r0], r1; at=0x400 with=0 {}",
      arrival_operand(1, expected_bytes), copies, rows, wait);
}

TEST(CopyEngine, FollowsItsKeys) {
  EXPECT_EQ(time_trace(bulk_loads(128 * 64, 1, 64)).counters.l2_sectors, 4 * 64);
  EXPECT_NEAR(cycles_added(bulk_loads(128, 1, 1), "tma.latency", 1000, 1300), 300, 2);
  EXPECT_NEAR(cycles_added(bulk_loads(128 * 5, 5, 1), "tma.interval", 2000, 2100), 400, 2);
  EXPECT_GT(cycles_of_trace(bulk_loads(128 * 64, 1, 64), {"tma.lines_per_cycle=0.01"}), 6300);
}

TEST(CopyEngine, AGroupOfStoresEndsOnceThePortHasTakenIt) {
  const auto cycles = [](int rows, const char* wait) {
    return cycles_of_trace(fmt::format(
        "warp 0\ncp.tensor.global.shared [r2.b64], [r0]; on=1 tile=0x10000 row=128 rows={}*128\n"
        "cp.bulk.commit_group; read=0\n{}\nnanosleep 5000",
        rows, wait));
  };
  for (const char* wait : {"cp.bulk.wait_group 0", "wait_counter 0, 0"})
    EXPECT_NEAR(cycles(200, wait) - cycles(100, wait), 100 * 4, 2) << wait;
  EXPECT_EQ(cycles(200, "cp.bulk.wait_group 1"), cycles(100, "cp.bulk.wait_group 1"));
}

TEST(CopyEngine, ReadsZerosForTheRowsOutsideItsTensor) {
  const auto run = [](int box_rows) {
    return time_trace(
        fmt::format("warp 0\nmbarrier.init.shared [r0], 1; on=1 at=0x400 with=1\n"
                    "mbarrier.arrive.shared [r0], 1, r1; on=1 at=0x400 with={}\n"
                    "cp.tensor.shared.global [r0], [r2.b64], r0; on=1 tile=0x10000 row=128 size={} "
                    "mbarrier=0x400\nmbarrier.try_wait.shared p0, [r0], r1; at=0x400 with=0",
                    arrival_operand(1, 128 * box_rows), 128 * box_rows),
        {"clocks.l2=1980", "tma.zero_bytes_per_cycle=8", "tma.zero_sharers=2"});
  };
  EXPECT_NEAR(run(256).active_cycles - run(128).active_cycles, 128 * 128 / 8.0 / 2, 16);
  EXPECT_EQ(run(256).counters.l2_sectors, 4);
}

TEST(CopyEngine, FetchesItsMapOnce) {
  const std::string again =
      "\nmbarrier.arrive.shared [r0], 1, r1; on=1 at=0x400 with=0x80_0000_0001\n"
      "cp.tensor.shared.global [r0], [r2.b64], r0; on=1 tile=0x10000 row=128 mbarrier=0x400\n"
      "mbarrier.try_wait.shared p0, [r0], r1; at=0x400 with=1";
  EXPECT_NEAR(cycles_added(bulk_loads(128, 1, 1) + again, "tma.map_latency", 1000, 1300), 300, 2);
}

TEST(Mbarriers, OnlyAPartOfAWarpMustWaitForItsNextLook) {
  const auto added = [](const char* lanes) {
    return cycles_added(bulk_loads(128, 1, 1, lanes), "mbarrier.poll_interval", 5000, 5100);
  };
  EXPECT_EQ(added(""), 0);
  EXPECT_EQ(added("mask=1"), 100);
}

TEST(Mbarriers, AWaitWakesAfterTheirLatencyOrAtItsTimeLimit) {
  EXPECT_EQ(cycles_added(bulk_loads(128, 1, 1), "mbarrier.latency", 10, 50), 40);
  EXPECT_EQ(cycles_added(bulk_loads(256, 1, 1, "may_fail"), "mbarrier.time_limit", 5000, 5100),
            100);
}

TEST(Mbarriers, AWaitThatNothingCanSatisfyIsReported) {
  EXPECT_THAT(message_of<KernelFault>([] { time_trace(bulk_loads(400, 1, 2)); }),
              AllOf(HasSubstr("warp 0 waits for the phase of parity 0 of the mbarrier at 0x400"),
                    HasSubstr("lacks 0 of 1 arrivals and 144 bytes"), HasSubstr("a.trace:8")));
}

TEST(Barrier, AWarpThatArrivesInPartsDoesNotGoOnPastIt) {
  const Statistics run = time_trace(
      "isa sass\nprogram\nbar.sync 0\nadd.f32 r1, r1, r1\nexit\nbar.sync 0\nadd.f32 r4, r4, "
      "r4\nexit\nend\n"
      "warp 0\n0; mask=0xffff barrier=none\n3; mask=0xffff0000\n1..2; mask=0xffff\n4..5; "
      "mask=0xffff0000");
  EXPECT_EQ(std::reduce(run.warp_cycles.begin(), run.warp_cycles.end()), run.counters.warp_cycles);
}

TEST(Clusters, MeetAtTheirBarrierAndReachEachOtherLate) {
  const std::string meeting =
      "grid 2\ncluster 2\nwarp 0 block 0\ncluster.arrive\ncluster.wait\nnanosleep 1000\n"
      "warp 0 block 1\nnanosleep 1000\ncluster.arrive";
  EXPECT_GT(cycles_of_trace(meeting), 2 * 1980);
  EXPECT_EQ(cycles_added(meeting, "cluster.latency", 20, 320), 300);
  const auto load = [](const char* address) {
    return fmt::format(
        "grid 2\ncluster 2\nwarp 0\nld.shared.u32 r0, [r1]; write=0 at={}\nnop; wait=0", address);
  };
  EXPECT_EQ(cycles_added(load("0x81000400"), "cluster.latency", 20, 320), 300);
  EXPECT_EQ(cycles_added(load("0x400"), "cluster.latency", 20, 320), 0);
}

TEST(Clusters, ReadEachOthersMemoryAtALimitedRate) {
  const auto cycles = [](int loads) {
    return cycles_of_trace(
        fmt::format("grid 2\ncluster 2\nwarp 0 block 0\nrepeat {}\nld.shared.u32 r0, [r1]; write=0 "
                    "at=0x81000400 + 4*lane\nend\nnop; wait=0\nwarp 0 block 1\nnop",
                    loads),
        {"cluster.bytes_per_cycle=8"});
  };
  EXPECT_EQ(cycles(40) - cycles(20), 20 * 128 / 8);
}

TEST(Clusters, OfOneBlockGoToTheGpcsInTurn) {
  // Only the first four blocks read, and their GPC's port limits them.
  const auto cycles = [](const char* cluster) {
    return cycles_of_trace(
        fmt::format(
            "grid 16\n{}\nwarp 0 block 0..3\nrepeat 64\nld.global.u32 {{r4..r7}}, [r0.b64]; "
            "at=0x100000*block + 512*i + 16*lane\nend\nwarp 0 block 4..15\nnop",
            cluster),
        {"sm.count=16", "sm.gpcs=4", "sm.spare_count=0", "crossbar.gpc_read_bytes_per_cycle=1"});
  };
  EXPECT_NEAR(static_cast<double>(cycles("")) / static_cast<double>(cycles("cluster 1")), 4, 0.1);
}

TEST(Clusters, StayWithinAGpc) {
  const auto waves = [](int blocks, int size) {
    return cycles_of_trace(fmt::format(
               "grid {}\ncluster {}\nshared_bytes 200000\nwarp 0\nnanosleep 10000", blocks, size)) /
           19800;
  };
  EXPECT_EQ(waves(132, 2), 1);
  EXPECT_EQ(waves(120, 4), 1);
  EXPECT_EQ(waves(124, 4), 2);
  EXPECT_EQ(waves(108, 12), 2);
}

TEST(Clusters, ThatDoNotFitAreRefusedWithTheKey) {
  for (const auto& [setting, cause] :
       {std::pair{"cluster.max_blocks=2", "cluster.max_blocks allows 2"},
        {"sm.count=16", "give a GPC at most 2 SMs"},
        {"isa.features=[tma]", "isa.features lacks clusters"}}) {
    const Settings settings = {setting};
    EXPECT_THAT(message_of([&] { time_trace("grid 4\ncluster 4\nwarp 0\nnop", settings); }),
                HasSubstr(cause));
  }
}

}  // namespace
}  // namespace hgemmsim::timing
