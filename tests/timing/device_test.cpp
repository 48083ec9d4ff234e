#include <fmt/format.h>

#include <numeric>
#include <random>

#include "sim/config/scheduler_policy.hpp"
#include "sim/timing/occupancy.hpp"
#include "tests/expect_error.hpp"
#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

using testing::ElementsAre;

Occupancy occupancy_of(const Scripted& kernel) {
  const GpuConfig gpu = load_gpu("h100");
  const ScriptedSource source(kernel, gpu);
  return compute_occupancy(gpu, source.program(), source.launch());
}

TEST(Occupancy, NamesItsLimiter) {
  const auto limit = [](int warps, std::uint32_t registers, std::uint32_t shared_bytes) {
    const Occupancy found = occupancy_of(
        {.body = "nop", .warps = warps, .registers = registers, .shared_bytes = shared_bytes});
    return fmt::format("{} {} {}", found.blocks_per_sm, found.limiter,
                       found.shared_carve_out / 1024);
  };
  EXPECT_EQ(limit(8, 32, 0), "8 warps 8");
  EXPECT_EQ(limit(1, 32, 0), "32 blocks 32");
  EXPECT_EQ(limit(8, 124, 0), "2 registers 8");
  EXPECT_EQ(limit(1, 168, 0), "12 registers 16");
  EXPECT_EQ(limit(4, 32, 57 * 1024), "3 shared_memory 196");
}

TEST(Occupancy, ABlockThatDoesNotFitGivesBothAmounts) {
  EXPECT_EQ(
      message_of([] { occupancy_of({.body = "nop", .warps = 32, .registers = 72}); }),
      "a block of scripted needs 73728 registers (72 a thread), but sm.registers allows 65536");
  EXPECT_THAT(
      message_of([] { occupancy_of({.body = "nop", .shared_bytes = 300'000}); }),
      testing::HasSubstr("300000 bytes of shared memory, but shared.max_block_size allows 232448"));
}

std::vector<int> picks(const std::string& policy, const std::vector<WarpSet>& eligible) {
  const auto scheduler = make_warp_scheduler(
      load_gpu("h100", {"sm.scheduler=" + policy, "sm.two_level_active_warps=2"}).sm);
  std::int64_t started = 0;
  for (const int slot : {1, 0, 3, 2}) {
    scheduler->on_start(slot, {started, started / 2});
    ++started;
  }
  std::vector<int> chosen(eligible.size());
  int last = kMaxSubCoreWarps - 1;
  std::transform(eligible.begin(), eligible.end(), chosen.begin(),
                 [&](WarpSet warps) { return last = scheduler->pick(warps, last, false); });
  return chosen;
}

TEST(Schedulers, EachKeepsToItsPolicy) {
  const std::vector<WarpSet> eligible = {0b1111, 0b1111, 0b1001, 0b1111, 0b1100};
  EXPECT_THAT(picks("loose_round_robin", eligible), ElementsAre(0, 1, 3, 0, 2));
  EXPECT_THAT(picks("greedy_oldest", eligible), ElementsAre(1, 1, 0, 0, 3));
  EXPECT_THAT(picks("greedy_youngest", eligible), ElementsAre(2, 2, 3, 3, 3));
  EXPECT_THAT(picks("greedy_oldest_block", {0b1111, 0b1101, 0b1100, 0b0111, 0b1101}),
              ElementsAre(1, 0, 3, 1, 0));
  EXPECT_THAT(picks("two_level", eligible), ElementsAre(0, 1, 0, 1, WarpScheduler::kNone));
}

TEST(Dispatch, EachWaveCostsABlockAndItsLaunch) {
  const GpuConfig gpu = bare_gpu(
      {"sm.count=3", "sm.max_blocks=1", "launch.block_latency=50", "launch.block_interval=0"});
  const auto cycles = [&](int blocks) {
    return time_kernel({.body = "nop", .rounds = 1000, .blocks = blocks}, gpu).active_cycles;
  };
  EXPECT_EQ(cycles(3), cycles(1));
  EXPECT_EQ(cycles(4), 2 * cycles(1) + 50);
  EXPECT_EQ(cycles(7), 3 * cycles(1) + 100);
}

TEST(Barrier, CostsACycleInTheQueueItsLatencyAndAnIntervalForEachWarp) {
  const GpuConfig gpu = bare_gpu({"sm.barrier_latency=11", "sm.barrier_interval=2"});
  for (const int warps : {1, 2, 8, 32})
    EXPECT_EQ(cycles_per_body({.body = "bar.sync 0", .warps = warps}, gpu), 1 + 11 + 2 * warps);
}

TEST(Barrier, WaitsForTheStoresBeforeIt) {
  const GpuConfig gpu = bare_gpu({"lsu.wavefront_interval=2"});
  const auto cost = [&](std::uint64_t stride) {
    const auto address = [stride](const Site& at) { return at.lane * stride; };
    return cycles_per_body({.body = "st.shared.u32 [r0], r1\nbar.sync 0", .address = address}, gpu);
  };
  EXPECT_EQ(cost(128) - cost(64), 16 * 2);
}

TEST(Barrier, ArithmeticOfMachineCodeGoesOnPastIt) {
  const auto cost = [](const std::string& between, const char* defers = "true") {
    const GpuConfig gpu =
        bare_gpu({"sm.barrier_latency=100", std::string("sm.barrier_defers=") + defers});
    const std::string body = "bar.sync 0\n" + between + "and.u32 r0, r0, 1\nand.u32 r0, r0, 1\n";
    const Statistics run = time_kernel({.body = body + "nop", .isa = Isa::sass}, gpu);
    EXPECT_EQ(std::reduce(run.warp_cycles.begin(), run.warp_cycles.end()),
              run.counters.warp_cycles);
    return run.cycles;
  };
  EXPECT_EQ(cost("", "false") - cost(""), 5);
  EXPECT_EQ(cost("nop\n", "false"), cost("nop\n"));
}

TEST(Hang, WarpsAtDifferentBarriersAreListed) {
  EXPECT_THAT(
      message_of<KernelFault>([] { time_kernel({.body = "bar.sync r0", .warps = 2}, bare_gpu()); }),
      testing::AllOf(testing::HasSubstr("warp 0 waits at barrier 0, which 1 of 2"),
                     testing::HasSubstr("warp 1 waits at barrier 1, which 1 of 2")));
}

TEST(Hang, ALongLoopMeetsTheStatedLimit) {
  const GpuConfig gpu = bare_gpu();
  ScriptedSource source({.body = "nop", .rounds = 1'000'000}, gpu);
  EXPECT_THAT(
      message_of<KernelFault>([&] { Device(gpu).run(source, {.max_warp_instructions = 1000}); }),
      testing::HasSubstr("over 1,000 instructions"));
}

TEST(Hang, AFullGpuMeetsItLongBeforeEachOfItsWarpsDoes) {
  const GpuConfig gpu = bare_gpu();
  ScriptedSource source({.body = "nop", .rounds = 1'000'000, .warps = 32, .blocks = 264}, gpu);
  EXPECT_THAT(
      message_of<KernelFault>([&] { Device(gpu).run(source, {.max_warp_instructions = 10'000}); }),
      testing::HasSubstr("no block has ended in 2,"));
}

TEST(Windows, TheirLengthChangesNoCycle) {
  const Scripted kernel{.body = "ld.global.u32 r0, [r0]; write=0 wait=0",
                        .rounds = 8,
                        .warps = 8,
                        .blocks = 20,
                        .address = [](const Site& at) {
                          return (at.round * 32 + at.lane) * 128 + at.warp % 9 * 65536;
                        }};
  const auto cycles = [&](const std::string& latency) {
    return time_kernel(kernel,
                       bare_gpu({"crossbar.latency=2000", "launch.block_latency=" + latency}))
        .cycles;
  };
  EXPECT_EQ(cycles("330"), cycles("4000"));
}

Scripted random_kernel(std::mt19937& random) {
  const std::string copy = "cp.async.shared.global [r0], [r6]; bytes=4\n";
  const std::vector<std::string> choices = {
      "add.f32 r0, r0, r1",
      "and.u32 r1, r1, r2; wait=0",
      "rcp.f32 r2, r3; write=1 wait=2",
      "bar.sync 0",
      "ld.shared.u32 r3, [r4]; write=2 read=3",
      "st.shared.u32 [r4], r5; wait=3",
      "ld.global.u32 r5, [r6]; write=0",
      "st.global.u32 [r6], r5; read=4",
      "fence",
      "atom.global.add.u32 r7, [r6], r5; write=1",
      "ld.local.u32 r5, [r6]; write=0",
      "st.local.u32 [r6], r5",
      copy + "cp.async.commit_group; write=5\nwait_counter 5, 1",
      "mma.m16n8k16.f32.f16 {r8..r11}, {r0..r3}, {r4, r5}, {r8..r11}; wait=1"};
  Scripted kernel{.rounds = 3,
                  .warps = static_cast<int>(1 + random() % 7),
                  .blocks = static_cast<int>(1 + random() % 30)};
  for (int i = 0; i < 12; ++i) kernel.body += choices[random() % choices.size()] + "\n";
  kernel.address = [stride = 4 << random() % 7](const Site& at) {
    return mix_bits(at.warp % 5 + at.round + at.pc) % 1024 * 64 + at.lane * stride;
  };
  return kernel;
}

GpuConfig awkward_gpu(std::mt19937& random) {
  std::vector<std::string> settings = {"sm.count=7", "sm.max_blocks=2", "l2.partitions=1",
                                       "l2.slices=3"};
  for (const char* setting :
       {"lsu.sub_core_queue=1", "lsu.sm_queue=1", "l1.max_miss_sectors=1", "l1.max_store_sectors=1",
        "dram.queue=1", "crossbar.sm_queue=0", "clocks.l2=990", "l2.partitions=3", "l2.size=6 KiB",
        "sm.sub_cores=1", "shared.banks=7", "launch.block_latency=1", "dram.latency=100000",
        "l1.ways=1", "sm.scheduler=loose_round_robin", "sm.scheduler=greedy_youngest",
        "sm.scheduler=two_level"}) {
    if (random() % 4 == 0) settings.emplace_back(setting);
  }
  return load_gpu("h100", settings);
}

TEST(AnyKernel, HasACauseForEveryCycleAndIgnoresTheHostsThreads) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Scripted kernel = random_kernel(random);
    const GpuConfig gpu = awkward_gpu(random);
    const Statistics run = time_kernel(kernel, gpu);
    const Counters& counters = run.counters;
    EXPECT_EQ(std::reduce(run.warp_cycles.begin(), run.warp_cycles.end()), counters.warp_cycles);
    EXPECT_EQ(counters.thread_instructions, 32 * counters.warp_instructions);
    EXPECT_EQ(counters.l1_hit_sectors + counters.l1_miss_sectors, counters.global_load_sectors);
    EXPECT_EQ(counters.l2_hit_sectors + counters.l2_miss_sectors, counters.l2_sectors);
    EXPECT_LE(counters.stalled_slots + counters.issued_slots, counters.warp_cycles);
    EXPECT_EQ(counters.issued_slots + counters.stalled_slots + counters.idle_slots,
              run.cycles * gpu.sm.count * gpu.sm.sub_cores);

    const Statistics threaded = time_kernel(kernel, gpu, trial % 2 == 0 ? 2 : 7);
    EXPECT_EQ(threaded.cycles, run.cycles);
    EXPECT_EQ(threaded.warp_cycles, run.warp_cycles);
  }
}

}  // namespace
}  // namespace hgemmsim::timing
