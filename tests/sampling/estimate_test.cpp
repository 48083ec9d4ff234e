#include "sim/sampling/estimate.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/look_ahead.hpp"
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
  /// An eighth of an H100 makes many waves of a small problem, which spills from its L2.
  GpuConfig gpu_ =
      load_gpu("h100", {"sm.count=16", "sm.gpcs=2", "sm.spare_count=0", "l2.size=5MiB"});
  RunOptions options_{.timing_only = true};

  Report run(const std::string& kernel, const Settings& params, std::uint64_t budget = 0) {
    options_.fast = budget != 0;
    options_.fast_budget = budget;
    return Session(gpu_).run({load_workload(kernel, params, gpu_.sm.count), options_}).report;
  }

  /// Returns the estimate.
  Report expect_close(const std::string& kernel, const Settings& params, std::uint64_t budget,
                      double dram_tolerance = 0.2) {
    const Statistics full = run(kernel, params).statistics;
    Report report = run(kernel, params, budget);
    const Statistics& estimate = report.statistics;
    EXPECT_TRUE(report.sample) << report.in_full_because;
    EXPECT_NEAR(share(estimate.cycles, full.cycles), 1, 0.04);
    EXPECT_NEAR(share(estimate.time_us, full.time_us), 1, 0.06);
    const Counters& counters = estimate.counters;
    EXPECT_NEAR(share(counters.warp_instructions, full.counters.warp_instructions), 1, 0.03);
    EXPECT_NEAR(counters.tensor_multiply_adds, full.counters.tensor_multiply_adds,
                0.01 * full.counters.tensor_multiply_adds);
    EXPECT_NEAR(share(counters.l2_sectors, full.counters.l2_sectors), 1, 0.15);
    EXPECT_NEAR(share(counters.dram_read_bytes, full.counters.dram_read_bytes), 1, dram_tolerance);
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

TEST_F(Estimates, FollowersStandForMostSms) {
  gpu_ = load_gpu("h100");
  const SampleSummary sample =
      expect_close("mma-pipelined", mnk_overrides("1536,1536,512"), kEstimateBudget).sample.value();
  EXPECT_LE(sample.leader_sms, 18);
  EXPECT_EQ(sample.sms, 132);
  EXPECT_LT(sample.sampled_memory_partitions, sample.memory_partitions);
  EXPECT_EQ(sample.blocks, 144);
  EXPECT_EQ(sample.loop_share, 1);
}

TEST_F(Estimates, DropsWholeWavesAndKeepsTheTail) {
  const Report report = expect_close("mma-pipelined", mnk_overrides("2176,2176,256"), 900'000);
  const std::uint64_t wave = std::uint64_t{16} * report.occupancy.blocks_per_sm;
  EXPECT_LT(report.sample.value().blocks, 17 * 17);
  EXPECT_EQ(report.sample.value().blocks % wave, std::uint64_t{17} * 17 % wave);
}

TEST_F(Estimates, ShortensTheLoopsOfAProducerAndItsConsumers) {
  const Report report = expect_close("warp-specialised", mnk_overrides("512,1024,16392"), 200'000);
  EXPECT_LT(report.sample.value().loop_share, 0.5);
}

TEST_F(Estimates, WhatSpillsFromL2SpillsInTheSample) {
  // B takes 8 MiB, and each wave reads all of it. The part that the sample reads would fit.
  const Report report =
      expect_close("corpus/wgmma-256-4-stages", mnk_overrides("1536,1024,4096"), 600'000);
  EXPECT_LT(report.sample.value().loop_share, 0.5);
  EXPECT_GT(report.statistics.counters.dram_read_bytes, 30 << 20);
}

TEST_F(Estimates, StopsPersistentClustersEarly) {
  // The first tiles miss more often than the rest.
  const Report report = expect_close("persistent", mnk_overrides("4096,4096,512"), 100'000, 1.1);
  EXPECT_TRUE(report.sample.value().was_stopped);
}

TEST_F(Estimates, BlocksOfDifferentLengthsAreAddedUp) {
  std::string kernel(kLoopKernel);
  kernel.insert(kernel.find("AGAIN:"), "mad.wide.u32 %rd1, %r3, 133120, %rd1;\n");
  const std::string file = workload(
      kernel,
      "grid: [1024]\nbuffers:\n  out: {type: u32, shape: [1024, 33280]}\nargs: [out, 16, 1]\n");
  const Settings params;
  const Statistics full = run(file, params).statistics;
  const Report report = run(file, params, 300'000);
  EXPECT_TRUE(report.sample);
  EXPECT_NEAR(share(report.statistics.counters.warp_instructions, full.counters.warp_instructions),
              1, 0.02);
  EXPECT_NEAR(share(report.statistics.cycles, full.cycles), 1, report.sample.value().error);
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

  EXPECT_THAT(text_report(report, false), HasSubstr("in nine cases of ten"));
  EXPECT_THAT(json_report(report), HasSubstr(R"("mode": "estimate")"));
  options_.timing.threads = 3;
  EXPECT_EQ(run("wmma-staged", mnk_overrides("2048,2048,4096"), 300'000).statistics.cycles,
            statistics.cycles);
}

TEST_F(Estimates, NeedsNoParameterForTheLoopsLength) {
  EXPECT_LT(expect_close(loop_workload("16384"), {}, 30'000).sample.value().loop_share, 0.5);
}

TEST_F(Estimates, RunsInFullWhereThatIsCheapOrAnEstimateUnsound) {
  const auto expect_full = [&](const std::string& kernel, const Settings& params,
                               std::uint64_t budget, const std::string& reason) {
    const Report report = run(kernel, params, budget);
    EXPECT_FALSE(report.sample);
    EXPECT_THAT(report.in_full_because, HasSubstr(reason));
    EXPECT_THAT(text_report(report, false), HasSubstr("simulated in full"));
    EXPECT_EQ(report.statistics.cycles, run(kernel, params).statistics.cycles);
  };
  expect_full("wgmma", mnk_overrides("256"), 1'000'000, "the launch is small");
  expect_full("lessons/sparse-threads", {}, 100, "depends on global memory");
  expect_full("lessons/lock", {}, 1, "depends on global memory");
}

TEST_F(Estimates, AtomicsOnOneLineAreNotSampled) {
  std::string kernel(kLoopKernel);
  kernel.replace(kernel.find("st.global"), 9, "red.global.add");
  kernel.replace(kernel.find("%rd1, 128"), 9, "%rd1, 0");
  const std::string file = workload(
      kernel, "grid: [512]\nbuffers:\n  out: {type: u32, shape: [1]}\nargs: [out, 64, 0]\n");
  EXPECT_THAT(run(file, {}, 100'000).in_full_because, HasSubstr("pile up"));
}

TEST_F(Estimates, BlocksThatExitAtOnceAreNotSampled) {
  std::string kernel(kLoopKernel);
  kernel.insert(kernel.find("AGAIN:"), "setp.gt.u32 %p1, %r3, 40;\n@%p1 ret;\n");
  const std::string file = workload(
      kernel, "grid: [80]\nbuffers:\n  out: {type: u32, shape: [512, 32]}\nargs: [out, 512, 0]\n");
  EXPECT_THAT(run(file, {}, 10'000).in_full_because, HasSubstr("access no global memory"));
}

TEST_F(Estimates, ValuesComeFromASecondRun) {
  options_.timing_only = false;
  const Report report = run("mma-pipelined", mnk_overrides("768,768,256"), 100'000);
  EXPECT_TRUE(report.sample);
  EXPECT_THAT(text_report(report, false), HasSubstr("correct"));
}

TEST_F(Estimates, FindsAFaultInTheLastBlock) {
  EXPECT_THROW(run(loop_workload("K", "4100"), {"BLOCKS=6", "MORE=1"}, 1'000), KernelFault);
}

TEST_F(Estimates, AllocatesNoBufferOfAHugeProblem) {
  const Report report = run("persistent", mnk_overrides("8192,8192,131072"), 300'000);
  EXPECT_TRUE(report.sample);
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

TEST_F(Estimates, LookingAheadCountsTheInstructions) {
  const Settings shape = mnk_overrides("384");
  const Workload matmul = load_workload("mma-pipelined", shape, gpu_.sm.count);
  EXPECT_EQ(look_ahead(*prepare_workload(matmul, gpu_, options_)).warp_instructions,
            run("mma-pipelined", shape).statistics.counters.warp_instructions);
}

}  // namespace
}  // namespace hgemmsim
