#include "sim/estimate/estimate.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/progress_log.hpp"
#include "sim/driver/session.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using Settings = std::vector<std::string>;

/// Each warp stores `first + more * blockIdx.x` times, a line apart.
constexpr std::string_view kLoopKernel = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry loop(.param .u64 out, .param .u32 first, .param .u32 more) {
  .reg .pred %p<2>;
  .reg .b32 %r<6>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [out];
  ld.param.u32 %r1, [first];
  ld.param.u32 %r2, [more];
  mov.u32 %r3, %ctaid.x;
  mad.lo.u32 %r4, %r2, %r3, %r1;
AGAIN:
  st.global.u32 [%rd1], %r4;
  add.u64 %rd1, %rd1, 128;
  sub.u32 %r4, %r4, 1;
  setp.ne.u32 %p1, %r4, 0;
  @%p1 bra AGAIN;
  ret;
})";

/// Each warp loops as often as `counts` says, and copies a word of `unread` each time.
constexpr std::string_view kFollowingKernel = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry follow(.param .u64 counts, .param .u64 unread) {
  .reg .pred %p<2>;
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [counts];
  ld.param.u64 %rd2, [unread];
  ld.global.u32 %r1, [%rd1];
  and.b32 %r1, %r1, 15;
AGAIN:
  ld.volatile.global.u32 %r2, [%rd2];
  sub.s32 %r1, %r1, 1;
  setp.gt.s32 %p1, %r1, 0;
  @%p1 bra AGAIN;
  ret;
})";

class Estimates : public testing::Test {
 protected:
  /// Four SMs make many waves of a small problem, and a small L2 makes it spill.
  GpuConfig gpu_ =
      load_gpu("h100", {"sm.count=4", "sm.gpcs=2", "sm.spare_count=0", "l2.size=2560KiB"});
  RunOptions options_{.timing_only = true};

  Report run(const std::string& kernel, const Settings& params, std::uint64_t budget = 0) {
    options_.fast = budget != 0;
    options_.fast_budget = budget;
    return Session(gpu_).run({load_workload(kernel, params, gpu_.sm.count), options_}).report;
  }

  /// Returns the estimate.
  Report expect_close(const std::string& kernel, const Settings& params, std::uint64_t budget) {
    const Statistics full = run(kernel, params).statistics;
    Report report = run(kernel, params, budget);
    const Statistics& estimate = report.statistics;
    EXPECT_THAT(report.samples, testing::Not(testing::IsEmpty())) << report.in_full_because;
    EXPECT_NEAR(share(estimate.cycles, full.cycles), 1, 0.03);
    EXPECT_NEAR(share(estimate.time_us, full.time_us), 1, 0.03);
    const Counters& counters = estimate.counters;
    EXPECT_NEAR(share(counters.warp_instructions, full.counters.warp_instructions), 1, 0.03);
    EXPECT_NEAR(counters.tensor_multiply_adds, full.counters.tensor_multiply_adds,
                0.01 * full.counters.tensor_multiply_adds);
    return report;
  }

  std::string workload(std::string_view kernel, std::string_view rest) const {
    write_file(folder_.path() / "kernel.ptx", kernel);
    write_file(folder_.path() / "case.yaml",
               fmt::format("source: kernel.ptx\nblock: [32]\n{}", rest));
    return folder_.path() / "case.yaml";
  }

  std::string loop_workload(std::string_view first, std::string_view buffer = "65536") const {
    return workload(kLoopKernel,
                    fmt::format("params: {{BLOCKS: 4, MORE: 0, K: 4096}}\ngrid: [BLOCKS]\n"
                                "buffers:\n  out: {{type: u32, shape: [{}, 32]}}\n"
                                "args: [out, {}, MORE]\n",
                                buffer, first));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Estimates, DropsWholeWavesAndKeepsTheTail) {
  const Report report = expect_close("mma-pipelined", mnk_overrides("1152,1152,256"), 300'000);
  ASSERT_EQ(report.samples.size(), 1);
  const std::uint64_t wave = std::uint64_t{4} * report.occupancy.blocks_per_sm;
  EXPECT_EQ(report.samples[0].blocks, 5 * wave + 81 % wave);
}

TEST_F(Estimates, KeepsAThirdWaveOfBlocksThatShareAnSm) {
  const Report report = run("mma-pipelined", mnk_overrides("1024,1280,256"), 150'000);
  ASSERT_EQ(report.occupancy.blocks_per_sm, 2);
  EXPECT_EQ(report.samples.at(0).blocks, 3 * 4 * 2);
}

TEST_F(Estimates, ShortensTheLoopAndKeepsItsRemainder) {
  const Report report = expect_close("wgmma", mnk_overrides("384,512,8200"), 400'000);
  ASSERT_EQ(report.samples.size(), 2);
  for (const EstimateSample& sample : report.samples) {
    EXPECT_EQ(sample.blocks, 12);
    EXPECT_EQ(std::get<std::int64_t>(sample.params[2].value) % 64, 8);
  }
}

TEST_F(Estimates, WhatSpillsFromL2SpillsInTheSamples) {
  // B takes 4 MiB, and each wave reads all of it. That of either sample would fit.
  const auto dram_reads = [&](std::uint64_t budget) {
    const Report report = run("mma-pipelined", mnk_overrides("384,1024,2048"), budget);
    EXPECT_EQ(report.samples.size(), budget == 0 ? 0 : 2);
    return report.statistics.counters.dram_read_bytes;
  };
  EXPECT_NEAR(share(dram_reads(200'000), dram_reads(0)), 1, 0.2);
}

TEST_F(Estimates, GivesPersistentClustersFewerTiles) {
  const Report report = expect_close("persistent", mnk_overrides("1280,1792,1024"), 300'000);
  ASSERT_FALSE(report.samples.empty());
  EXPECT_LT(to_double(report.samples[0].params[1].value), 1792);
}

TEST_F(Estimates, PartsAddUpToTotals) {
  const Report report = run("wmma-staged", mnk_overrides("2048,2048,4096"), 300'000);
  const Statistics& statistics = report.statistics;
  const Counters& counters = statistics.counters;
  std::uint64_t executions = 0;
  std::uint64_t warp_cycles = 0;
  for (const InstructionStatistics& one : statistics.instructions) {
    executions += one.executions;
    warp_cycles += std::reduce(one.warp_cycles.begin(), one.warp_cycles.end());
  }
  EXPECT_EQ(executions, counters.warp_instructions);
  EXPECT_EQ(warp_cycles, counters.warp_cycles);
  EXPECT_EQ(counters.issued_slots + counters.stalled_slots + counters.idle_slots,
            statistics.cycles * gpu_.sm.count * gpu_.sm.sub_cores);
  EXPECT_EQ(counters.tensor_multiply_adds, std::uint64_t{2048} * 2048 * 4096);

  EXPECT_NEAR(share(counters.dram_write_bytes, 2048 * 2048 * 2), 1, 0.25);

  EXPECT_THAT(text_report(report, false), HasSubstr("every figure is extrapolated"));
  EXPECT_THAT(json_report(report), HasSubstr(R"("mode": "estimate")"));
  options_.timing.threads = 3;
  EXPECT_EQ(run("wmma-staged", mnk_overrides("2048,2048,4096"), 300'000).statistics.cycles,
            statistics.cycles);
}

TEST_F(Estimates, NeedsNoGemmLine) { expect_close(loop_workload("K"), {"K=16384"}, 60'000); }

TEST_F(Estimates, RunsInFullWhereThatIsCheapOrAnEstimateUnsound) {
  const auto expect_full = [&](const std::string& kernel, const Settings& params,
                               std::uint64_t budget, const std::string& reason) {
    const Report report = run(kernel, params, budget);
    EXPECT_TRUE(report.samples.empty());
    EXPECT_THAT(report.in_full_because, HasSubstr(reason));
    EXPECT_THAT(text_report(report, false), HasSubstr("simulated in full"));
    EXPECT_EQ(report.statistics.cycles, run(kernel, params).statistics.cycles);
  };
  expect_full("wgmma", mnk_overrides("256"), 1'000'000, "small enough");
  expect_full("lessons/sparse-threads", {}, 100, "depend on values in global memory");
  expect_full("lessons/lock", {}, 1, "depend on values in global memory");
  expect_full(loop_workload("K"), {"BLOCKS=1024", "K=1", "MORE=1"}, 100'000, "differ too much");
  expect_full(loop_workload("4096"), {}, 10'000, "no parameter");
  expect_full(loop_workload("K * K / 4096 + 1"), {}, 10'000, "no parameter");
}

TEST_F(Estimates, FindsAFaultInTheLastBlock) {
  EXPECT_THROW(run(loop_workload("K", "4100"), {"BLOCKS=6", "MORE=1"}, 1'000), KernelFault);
}

TEST_F(Estimates, AllocatesNoBufferOfAHugeProblem) {
  const Report report = run("persistent", mnk_overrides("8192,8192,131072"), 300'000);
  EXPECT_FALSE(report.samples.empty());
  EXPECT_NEAR(report.statistics.counters.tensor_multiply_adds / 0x1p43, 1, 0.01);
  EXPECT_LT(report.host.peak_memory_bytes, 1U << 30);  // A alone has twice that.
}

TEST_F(Estimates, TimingOnlyFillsOnlyTheBuffersThatItReads) {
  const std::string file = workload(kFollowingKernel,
                                    "params: {WORDS: 1}\ngrid: [1]\nbuffers:\n"
                                    "  counts: {type: u32, shape: [1], init: random, seed: 1}\n"
                                    "  unread: {type: u32, shape: [WORDS], init: random}\n"
                                    "args: [counts, unread]\n");
  const Report huge = run(file, {"WORDS=1 << 30"});
  EXPECT_LT(huge.host.peak_memory_bytes, 1U << 30);
  options_.timing_only = false;
  EXPECT_EQ(huge.statistics.counters.warp_instructions,
            run(file, {}).statistics.counters.warp_instructions);
}

/// The first prediction of this kind, at which the run is stopped.
template <class Run>
RunProgress first_prediction(RunOptions& options, Run run,
                             RunProgress::Until until = RunProgress::Until::end) {
  struct Told {
    RunProgress status;
  };
  options.progress = {[until](const RunProgress& status) {
                        if (status.until == until) throw Told{status};
                      },
                      0};
  try {
    run();
  } catch (const Told& told) {
    return told.status;
  }
  return {};
}

TEST_F(Estimates, ForecastsBeforeAnyBlockHasEnded) {
  const RunProgress large =
      first_prediction(options_, [&] { run("persistent", mnk_overrides("8192")); });
  EXPECT_EQ(large.until, RunProgress::Until::end);
  EXPECT_EQ(large.blocks_done, 0);
  EXPECT_GT(large.seconds_left, 0);
  EXPECT_TRUE(large.can_estimate);

  const RunProgress small = first_prediction(options_, [&] { run("lessons/sparse-threads", {}); });
  EXPECT_EQ(small.until, RunProgress::Until::end);
  EXPECT_FALSE(small.can_estimate);
}

TEST_F(Estimates, ForecastsAReplay) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "huge.trace";
  write_file(file, "hgemmsim trace 1\ngrid 2147483647\nblock 32\nwarp all\n  exit\n");
  const RunProgress status = first_prediction(options_, [&] {
    Session(gpu_).run({TraceInput{file}, options_});
  });
  EXPECT_EQ(status.until, RunProgress::Until::end);
  EXPECT_EQ(status.blocks, 2'147'483'647);
  EXPECT_GT(status.seconds_left, 0);
}

TEST_F(Estimates, ForecastsTheLoopLimitIfNothingTellsTheEnd) {
  const std::string file = workload(kFollowingKernel,
                                    "grid: [1]\nbuffers:\n"
                                    "  counts: {type: u32, shape: [1], init: random, seed: 1}\n"
                                    "  unread: {type: u32, shape: [1]}\nargs: [counts, unread]\n");
  const RunProgress status = first_prediction(
      options_, [&] { run(file, {}); }, RunProgress::Until::loop_limit);
  EXPECT_EQ(status.until, RunProgress::Until::loop_limit);
  EXPECT_GT(status.seconds_left, 0);
}

TEST(ProgressMessages, ComeSoonAndThenSeldom) {
  MessageSchedule schedule;
  std::vector<int> times;
  for (int second = 0; second < 2500; ++second)
    if (schedule.take(second)) times.push_back(second);
  EXPECT_THAT(times, testing::ElementsAre(8, 16, 32, 64, 128, 256, 512, 1024, 1624, 2224));
  EXPECT_EQ(StepProgress("point", 100).text(4, 10),
            "4 of 100 points done in 10 seconds; about 4 minutes left");
  EXPECT_EQ(StepProgress("point", 100).text(0, 10), "0 of 100 points done in 10 seconds");
}

TEST_F(Estimates, AForecastLeavesAFaultForTheRunToFind) {
  options_.timing.max_warp_instructions = 1000;
  options_.progress = {[](const RunProgress&) {}, 0};
  // Looking ahead meets the end of the buffer, which the run does not reach.
  EXPECT_THAT([&] { run(loop_workload("K", "2048"), {}); },
              testing::ThrowsMessage<KernelFault>(HasSubstr("--max-warp-instructions")));
}

TEST_F(Estimates, ExpectsTheInstructionsOfALaunchThatIsTooSmallToEstimate) {
  const Settings shape = mnk_overrides("384");
  const Report report = run("mma-pipelined", shape);
  const Expectation expected =
      expect_of_launch(load_workload("mma-pipelined", shape, gpu_.sm.count), report);
  EXPECT_EQ(expected.warp_instructions, report.statistics.counters.warp_instructions);
  EXPECT_FALSE(expected.can_estimate);
}

}  // namespace
}  // namespace hgemmsim
