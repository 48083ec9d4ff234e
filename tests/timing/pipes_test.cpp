#include <fmt/format.h>

#include <numeric>

#include "tests/expect_error.hpp"
#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// `count` instructions whose accumulators differ: {0} in `pattern` is the first register of each.
std::string independent(const std::string& pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += fmt::format(fmt::runtime(pattern), 16 + 4 * i, 19 + 4 * i) + "\n";
  return text;
}

const std::string kAdd = "and.u32 r{0}, r{0}, 1";
const std::string kMma =
    "mma.m16n8k16.f32.f16 {{r{0}..r{1}}}, {{r0..r3}}, {{r4, r5}}, {{r{0}..r{1}}}";

/// One m8n8k4, in its steps.
std::string volta_set(const std::string& type, int first_register = 16) {
  std::string text;
  for (int step = 0; step < (type == "f32" ? 4 : 2); ++step) {
    text += fmt::format(
        "mma.m8n8k4.step{0}.{1}.f16 {{r{2}, r{3}}}, {{r0, r1}}, {{r2, r3}}, {{r{2}, r{3}}}\n", step,
        type, first_register + 2 * step, first_register + 2 * step + 1);
  }
  return text;
}

TEST(Pipes, ChainsCostTheLatencyAndStreamsTheInterval) {
  for (const auto& [latency, interval] : {std::pair{4, 2}, {2, 1}, {11, 3}}) {
    const GpuConfig gpu = bare_gpu({fmt::format("pipes.alu.latency={}", latency),
                                    fmt::format("pipes.alu.interval={}", interval)});
    EXPECT_EQ(cycles_per_body({independent(kAdd, 1)}, gpu), latency);
    EXPECT_EQ(cycles_per_body({independent(kAdd, 8)}, gpu), 8 * interval);
  }
}

TEST(Pipes, WarpsOfOneSubCoreShareAPipe) {
  const GpuConfig gpu = bare_gpu();
  EXPECT_EQ(cycles_per_body({.body = independent(kAdd, 8), .warps = 4}, gpu), 16);
  EXPECT_EQ(cycles_per_body({.body = independent(kAdd, 8), .warps = 8}, gpu), 32);
  const Statistics run = time_kernel({.body = independent(kAdd, 8), .rounds = 50, .warps = 8}, gpu);
  EXPECT_GT(stall_cycles(run, Stall::math_pipe_throttle), 0);
}

TEST(Pipes, OnOnePortTheyTakeTurns) {
  const Scripted mix{independent(kAdd + "\nmul.u32 r{1}, r{1}, 3", 4)};
  EXPECT_EQ(cycles_per_body(mix, bare_gpu({"pipes.alu.port=0", "pipes.imad.port=2"})), 8);
  EXPECT_EQ(cycles_per_body(mix, bare_gpu({"pipes.alu.port=0", "pipes.imad.port=0"})), 16);
}

TEST(Pipes, AWideMultiplyHoldsUpTheOtherWarps) {
  const std::string body =
      "mul.wide.u32 r0.b64, r2, 3; passes=2\n" + independent("add.f32 r{0}, r{0}, 0", 6);
  for (const int hold : {3, 6}) {
    const GpuConfig gpu = bare_gpu({fmt::format("sm.wide_multiply_hold={}", hold)});
    EXPECT_NEAR(cycles_per_body({.body = body, .warps = 16}, gpu) / 4, 7 + hold, 0.1);
  }
}

TEST(Pipes, ASpecialRegisterReachesAUniformOneLater) {
  const GpuConfig gpu = bare_gpu({"sm.uniform_write_latency=11"});
  const auto cost = [&](const std::string& target) {
    return cycles_per_body({"mov.u32 " + target + ", %ctaid.x; pipe=special write=0 wait=0"}, gpu);
  };
  EXPECT_EQ(cost("ur0") - cost("r0"), 11);
}

TEST(Pipes, AnUnusedUnitChangesNoCycle) {
  const Scripted kernel{.body = independent(kAdd, 3), .rounds = 20, .warps = 6};
  EXPECT_EQ(time_kernel(kernel, bare_gpu({"tensor.k=4", "pipes.fp32.latency=30"})).cycles,
            time_kernel(kernel, bare_gpu()).cycles);
}

TEST(RegisterBanks, ThreeReadsOfOneBankTakeThreeCycles) {
  const auto cost = [](const std::string& sources, const std::string& reuse) {
    return cycles_per_body({.body = independent("fma.f32 r{0}, " + sources, 8), .isa = Isa::sass},
                           bare_gpu({"sm.reuse_cache=" + reuse})) /
           8;
  };
  EXPECT_EQ(cost("r0, r2, r4", "true"), 3);
  EXPECT_EQ(cost("r0, r2, r5", "true"), 2);
  EXPECT_EQ(cost("r0.reuse, r2, r5", "true"), 1);
  EXPECT_EQ(cost("r0.reuse, r2, r5", "false"), 2);
}

TEST(RegisterBanks, ALoadsResultsTakeTheirCyclesToo) {
  const auto cost = [](const std::string& takes) {
    return cycles_per_body(
        {.body = "ld.shared.u32 {r40..r43}, [r44]\n" + independent("fma.f32 r{0}, r0, r2, r4", 8),
         .address = [](const Site&) { return 0; },
         .isa = Isa::sass},
        bare_gpu({"sm.memory_takes_banks=" + takes}));
  };
  // The even bank is the busy one, and holds r40, r42 and r44.
  EXPECT_NEAR(cost("true"), 8 * 3 + 3, 1);
  EXPECT_LT(cost("false"), 8 * 3 + 3);
}

TEST(RegisterBanks, TheReuseCacheHoldsARegisterOfEachBankInEachPlace) {
  const auto cost = [](const char* other) {
    return cycles_per_body(
        {.body = fmt::format("fma.f32 r20, r0.reuse, r2, r5\nfma.f32 r21, {}.reuse, r4, r7", other),
         .isa = Isa::sass},
        bare_gpu());
  };
  EXPECT_EQ(cost("r1"), 2);
  EXPECT_EQ(cost("r6"), 4);
}

TEST(TensorCore, TakesTheLongerOfArithmeticAndOperands) {
  const auto interval = [](const std::vector<std::string>& settings) {
    return cycles_per_body({independent(kMma, 8)}, bare_gpu(settings)) / 8;
  };
  EXPECT_EQ(interval({}), 6);
  EXPECT_EQ(interval({"tensor.operand_bytes_per_cycle=1024", "sm.register_banks=8"}), 4);
  EXPECT_EQ(interval({"tensor.m=4", "tensor.n=4", "tensor.k=4"}), 32);
  EXPECT_EQ(cycles_per_body({independent(kMma, 1)}, bare_gpu({"tensor.pipeline_depth=30"})), 36);
}

TEST(TensorCore, NoneIsRefusedByKeyAndInstruction) {
  EXPECT_THAT(message_of([] { time_kernel({independent(kMma, 1)}, bare_gpu({"tensor.units=0"})); }),
              AllOf(HasSubstr("tensor.units is 0"), HasSubstr("mma")));
}

// Raihan et al. read the clock after each step of a 16x16x16 wmma. A reading is the pipeline's
// depth plus the time at which the instruction after that step issues; after the last, one that
// needs D.
TEST(TensorCore, VoltaStepsGiveThePublishedCumulativeCycles) {
  const GpuConfig gpu = bare_gpu({}, "v100");
  const std::map<std::string, std::vector<int>> published = {
      {"f32", {10, 12, 14, 18, 20, 22, 24, 28, 30, 32, 34, 38, 40, 42, 44, 54}},
      {"f16", {12, 21, 25, 34, 38, 47, 51, 64}}};
  for (const auto& [type, cumulative] : published) {
    const std::string use = type == "f32" ? "mov.u32 r0, r23\nexit" : "mov.u32 r0, r19\nexit";
    const Statistics run = time_kernel({.body = volta_set(type), .tail = use, .unroll = 4}, gpu);
    std::uint64_t reading = gpu.datapath.tensor.pipeline_depth;
    for (std::size_t step = 0; step < cumulative.size(); ++step) {
      const auto& cycles = run.instructions[step + 1].warp_cycles;
      reading = std::accumulate(cycles.begin(), cycles.end(), reading);
      EXPECT_NEAR(reading, cumulative[step], cumulative[step] * 0.1) << type << " step " << step;
    }
  }
}

TEST(TensorCore, HalfOfVoltasUnitsTakeTwiceAsLong) {
  const Scripted stream{.body = volta_set("f32") + volta_set("f32", 32), .warps = 8};
  EXPECT_EQ(cycles_per_body(stream, bare_gpu({}, "v100")), 32);
  EXPECT_EQ(cycles_per_body(stream, bare_gpu({"tensor.units=1"}, "v100")), 64);
}

TEST(Fetch, ALoopLargerThanTheCacheRunsAtTheRateOfMisses) {
  const auto cycles_per_round = [](const std::string& size) {
    const GpuConfig gpu =
        bare_gpu({"fetch.cache_size=" + size, "fetch.miss_interval=20", "fetch.prefetch_lines=4"});
    const auto cycles = [&](int rounds) {
      return time_kernel({.body = "nop", .unroll = 1024, .rounds = rounds}, gpu).cycles;
    };
    return static_cast<double>(cycles(3) - cycles(2));
  };
  EXPECT_EQ(cycles_per_round("32 KiB"), 1024);
  EXPECT_NEAR(cycles_per_round("4 KiB"), 128 * 20, 128 * 2);
}

TEST(Fetch, NewCodeStartsLateOnce) {
  const Statistics run =
      time_kernel({.body = "nop", .unroll = 64}, bare_gpu({"fetch.cold_latency=300"}));
  EXPECT_EQ(stall_cycles(run, Stall::no_instruction), 299);
}

TEST(Fetch, AConstantMissesOnce) {
  const Statistics run = time_kernel({.body = "mov.u32 r0, c[0][16]", .rounds = 10},
                                     bare_gpu({"fetch.constant_miss_latency=77"}));
  EXPECT_EQ(stall_cycles(run, Stall::imc_miss), 77);
}

}  // namespace
}  // namespace hgemmsim::timing
