#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using testing::Not;

/// A report without what tells a replay from a direct run.
nlohmann::json figures_of(nlohmann::json report) {
  for (const char* key : {"workload", "mode", "check", "hazards"}) report.erase(key);
  return report;
}

TEST_F(Cli, AReplayGivesTheFiguresOfTheDirectRun) {
  struct Case {
    Words input, gpu;
  };
  for (const auto& [input, gpu] : std::vector<Case>{
           {{"mma-pipelined", "--mnk", "256,128,128"}, {}},
           {{"mma-pipelined", "--mnk", "128", "--isa", "ptx"}, {"--gpu", "a100", "--warm"}},
           {{"wmma-staged", "--mnk", "128,128,64"}, {"--gpu", "v100"}},
           {{"tiled", "--mnk", "17,33,65"}, {"--gpu", "t4"}},
           {{workload_for("if_else"), "--param", "THREADS=40"}, {"--set", "sm.divergence=stack"}},
           {{workload_for("wait_for_flag"), "--param", "BLOCKS=3"}, {}},
       }) {
    const auto direct = figures_of(report_of(input + gpu));
    for (const char* file : {"a.trace", "a.trace.zst"}) {
      output_of(Words{"trace", "-o", file} + input + gpu);
      const auto replay = report_of(Words{file} + gpu);
      EXPECT_EQ(replay["mode"], "replay");
      EXPECT_EQ(nlohmann::json::diff(figures_of(replay), direct).dump(), "[]") << input[0] << file;
    }
  }
}

TEST_F(Cli, AWhatIfOnATraceIsThatOfTheDirectRun) {
  const Words input = {"wmma-staged", "--mnk", "256"};
  const Words what_if = {"--set", "tensor.k=4", "--set", "sm.scheduler=loose_round_robin"};
  output_of(Words{"trace", "-o", "a.zst"} + input);
  const auto replay = report_of(Words{"a.zst"} + what_if);
  EXPECT_EQ(figures_of(replay), figures_of(report_of(input + what_if)));
  EXPECT_GT(replay["cycles"], report_of({"a.zst"})["cycles"]);
}

TEST_F(Cli, ATracesBytesDependOnNeitherThreadsNorConversion) {
  const Words record = {"trace", "tiled", "--mnk", "70,90,40"};
  output_of(record + Words{"--threads", "1", "-o", "1.zst"});
  output_of(record + Words{"--threads", "7", "-o", "7.zst"});
  output_of({"trace", "7.zst", "-o", "7.trace"});
  output_of({"trace", "7.trace", "-o", "again.zst"});
  EXPECT_TRUE(read_file(path("1.zst")) == read_file(path("7.zst")));
  EXPECT_TRUE(read_file(path("1.zst")) == read_file(path("again.zst")));
  EXPECT_TRUE(output_of(record) == read_file(path("7.trace")));
}

TEST_F(Cli, ATraceThatDependsOnTimeIsExecutedAgainOnAnotherGpu) {
  const Words input = {workload_for("wait_for_flag"), "--param", "BLOCKS=3"};
  const Words what_if = {"--set", "l2.latency=900"};
  output_of(Words{"trace", "-o", "a.zst"} + input);
  const auto report = report_of(Words{"a.zst"} + what_if);
  EXPECT_EQ(report["mode"], "timing_only");
  EXPECT_EQ(figures_of(report), figures_of(report_of(input + what_if)));

  std::string code = read_file(path("cases.ptx"));
  write_file(path("cases.ptx"), code.replace(code.find("[%rd3+8]"), 8, "[%rd3+12]"));
  expect_refusal(2, Words{"run", "a.zst"} + what_if, {"depend on time", "the kernel has changed"});
  std::filesystem::remove(path(input[0]));
  expect_refusal(2, Words{"run", "a.zst"} + what_if, {"depend on time", input[0]});
  EXPECT_EQ(report_of({"a.zst"})["mode"], "replay");
}

TEST_F(Cli, ATraceWithSplitWarpsIsExecutedAgainUnderAnotherModel) {
  output_of({"trace", workload_for("if_else"), "-o", "a.zst"});
  const Outcome outcome = hgemmsim({"run", "a.zst", "--set", "sm.divergence=stack"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("executed its workload again, because its warps split"));
}

TEST_F(Cli, ATraceThatCannotBeReplayedIsRefused) {
  output_of({"trace", "mma-pipelined", "--mnk", "128", "-o", "a.zst"});
  expect_refusal(2, {"run", "a.zst", "--gpu", "t4"}, {"needs cp_async", "needs mma_m16n8k16"});
  expect_refusal(2, {"run", "a.zst", "--mnk", "256"}, {"--mnk: a trace has its own"});
  expect_refusal(2, {"trace", "a.zst", "--gpu", "t4"}, {"--gpu: the input is a trace"});
  expect_refusal(2, {"trace", "a.zst", "-o", "b.zst", "--warp", "0"}, {"the whole launch"});
  const std::string bytes = read_file(path("a.zst"));
  write_file(path("a.zst"), bytes.substr(0, bytes.size() - 1));
  expect_refusal(2, {"run", "a.zst"}, {"a.zst: the trace is cut short"});
  expect_refusal(2, {"trace", "a.zst"}, {"a.zst: the trace is cut short"});
}

TEST_F(Cli, OneWarpCanBePrinted) {
  const std::string text =
      output_of({"trace", "wmma", "--mnk", "32", "--block", "1", "--warp", "1"});
  EXPECT_THAT(text, HasSubstr("\nwarp 1 block 1\n"));
  EXPECT_THAT(text, HasSubstr("# mma.m16n8k16.f32.f16"));
  EXPECT_THAT(text, Not(HasSubstr("\nwarp 0")));
}

TEST_F(Cli, TheExamplesCountWhatTheirCommentsSay) {
  const auto counters_of = [&](const std::string& name) {
    return report_of({source("traces/examples/" + name)})["counters"];
  };
  const auto conflicts = counters_of("bank-conflicts.trace");
  EXPECT_EQ(conflicts["shared_wavefronts"], 4 + 32 + 32 + 4);
  EXPECT_EQ(conflicts["shared_wavefronts_ideal"], 4 * 4);
  EXPECT_EQ(counters_of("divergence.trace")["divergent_branches"], 1);
  EXPECT_EQ(counters_of("mma-loop.trace")["tensor_multiply_adds"], 8 * 4 * 64 * 2 * 16 * 8 * 16);
}

class HandWritten : public Cli {
 protected:
  int cycles_of(const std::string& lines, const Words& options = {}) const {
    write_file(path("a.trace"), "hgemmsim trace 1\n" + lines);
    return report_of(Words{"a.trace"} + options)["cycles"];
  }
};

TEST_F(HandWritten, DerivedStallsFollowTheDependences) {
  const auto extra = [&](const std::string& lines) {
    return cycles_of(lines, {"--set", "pipes.fp32.latency=200"}) -
           cycles_of(lines, {"--set", "pipes.fp32.latency=100"});
  };
  EXPECT_EQ(extra("warp 0\nrepeat 10\nadd.f32 r0, r0, r1\nend"), 10 * 100);
  EXPECT_EQ(extra("warp 0\nrepeat 10\nadd.f32 r0, r2, r1\nend"), 0);
}

TEST_F(HandWritten, DerivedCountersWaitForLoadsInEachSection) {
  const std::string lines = R"(block 64
    warp 0
      nop
    warp 1
      repeat 10
        ld.shared.u32 {r0, r1}, [r2]; at=8*lane
        add.u32 r2, r1, 1
      end)";
  EXPECT_EQ(cycles_of(lines, {"--set", "shared.latency=200"}) -
                cycles_of(lines, {"--set", "shared.latency=100"}),
            10 * 100);
}

TEST_F(HandWritten, ControlThatIsGivenIsKept) {
  EXPECT_EQ(cycles_of("warp 0\nnop; stall=500") - cycles_of("warp 0\nnop; stall=100"), 400);
}

TEST_F(HandWritten, AFaultInALateEventGivesNoReport) {
  write_file(path("a.trace"), R"(hgemmsim trace 1
grid 40
warp 0 block 0..38
  nop
warp 0 block 39
  ld.global.u32 r0, [r2.b64]; at=4*lane + 2)");
  expect_refusal(2, {"run", "a.trace", "--threads", "3"},
                 {"a.trace:6: warp 0 of block 39: lane 0"});
}

}  // namespace
}  // namespace hgemmsim
