#include "sim/functional/loop_finder.hpp"

#include <fmt/format.h>

#include <random>

#include "tests/functional/machine.hpp"

namespace hgemmsim::functional {
namespace {

using test::Machine;
using testing::HasSubstr;

/// Sixteen GiB with no data, which a pointer can cross several multiples of 2^32 in.
const MemoryRegion kLargeBuffer{"large", test::kDataAddress, std::uint64_t{1} << 34};

struct WarpRun {
  std::vector<double> executions;
  std::vector<std::uint64_t> addresses;  ///< Of lane 0's global accesses.
  std::vector<PeriodicLoop> loops;
  std::uint64_t executed = 0;
};

class Loops : public testing::Test {
 protected:
  void load(const std::string& text) {
    slice_.reset();
    machine_.emplace(text);
    slice_.emplace(machine_->program, machine_->launch, std::vector{kLargeBuffer}, machine_->gpu);
  }

  std::string obstacle(const std::string& text) try {
    load(text);
    execute();
    return "none";
  } catch (const SliceObstacle& found) {
    return found.what();
  }

  WarpRun execute(std::span<const LoopJump> jumps = {}) {
    WarpRun run{std::vector<double>(machine_->program.instructions.size())};
    IndependentWarp warp(*slice_);
    warp.start(0, 0, jumps);
    for (TraceChunk chunk; !chunk.finished;) {
      warp.next(chunk);
      for (const TraceEvent& event : chunk.events) ++run.executions[event.pc];
      for (const LaneAddresses& access : chunk.addresses) {
        if (access[0] >= test::kDataAddress) run.addresses.push_back(access[0]);
      }
    }
    return run;
  }

  WarpRun survey() {
    WarpRun run{std::vector<double>(machine_->program.instructions.size())};
    IndependentWarp warp(*slice_);
    warp.start(0, 0);
    WarpLoops found = find_loops(warp, run.executions, 100'000);
    run.loops = std::move(found.loops);
    run.executed = found.executed;
    std::erase_if(run.loops, [](const PeriodicLoop& loop) { return loop.jump.periods == 0; });
    return run;
  }

 private:
  std::optional<Machine> machine_;
  std::optional<AddressSlice> slice_;
};

/// A main loop with a pointer that moves by `stride`, and a ring of `stages` in shared memory.
std::string ring_loop(int iterations, int stride, int stages, bool counts_down) {
  return fmt::format(
      R"(
      mov.u32 r1, {start}
      mov.u32 r2, 0
    again:
      ld.global.u32 {{r3}}, [r104.b64]
      shl.u32 r4, r2, 2
      st.shared.u32 [r4], {{r3}}
      bar.sync 0
      add.u64 r104.b64, r104.b64, {stride}
      add.u32 r2, r2, 1
      setp.eq.u32 p1, r2, {stages}
      selp.u32 r2, 0, r2, p1
      add.u32 r1, r1, {step}
      {test}
      @p0 bra again
      st.global.u32 [r104.b64], {{r3}})",
      fmt::arg("start", counts_down ? iterations : 0), fmt::arg("stride", stride),
      fmt::arg("stages", stages), fmt::arg("step", counts_down ? "0xffffffff" : "1"),
      fmt::arg("test", counts_down ? "setp.ne.u32 p0, r1, 0"
                                   : fmt::format("setp.lt.s32 p0, r1, {}", iterations)));
}

TEST_F(Loops, AMillionIterationsAreCountedFromAFew) {
  load(ring_loop(1'000'000, 128, 3, true));
  const WarpRun run = survey();
  ASSERT_EQ(run.loops.size(), 1);
  EXPECT_EQ(run.loops[0].jump.period, 3);
  EXPECT_EQ(run.loops[0].waits, 3);
  EXPECT_EQ(run.executions[run.loops[0].jump.back_edge], 1'000'000);
  EXPECT_LT(run.executed, 200);
}

TEST_F(Loops, AJumpStopsShortOfACarryIntoAPointersUpperWord) {
  load(ring_loop(3000, 1 << 22, 1, false));
  EXPECT_EQ(survey().loops.size(), 3);
}

TEST_F(Loops, JumpsLeadToTheStateThatExecutionReaches) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const int iterations = 100 + static_cast<int>(random() % 900);
    const std::string text = ring_loop(iterations, 4 << random() % 23,
                                       1 + static_cast<int>(random() % 9), random() % 2 == 0);
    SCOPED_TRACE(text);
    load(text);
    const WarpRun whole = execute();
    const WarpRun surveyed = survey();
    EXPECT_EQ(surveyed.executions, whole.executions);

    std::vector<LoopJump> jumps;
    std::uint64_t skipped = 0;
    for (const PeriodicLoop& loop : surveyed.loops) {
      jumps.push_back(loop.jump);
      skipped += loop.jump.periods * loop.jump.period;
    }
    EXPECT_GT(skipped, iterations / 2);
    const WarpRun cut = execute(jumps);
    EXPECT_EQ(cut.addresses.size() + skipped, whole.addresses.size());
    EXPECT_EQ(cut.addresses.back(), whole.addresses.back());
  }
}

TEST_F(Loops, ALoopWhoseStrideGrowsIsExecutedWhole) {
  load(R"(
      mov.u32 r1, 0
    again:
      ld.global.u32 {r3}, [r104.b64]
      bar.sync 0
      add.u32 r1, r1, 1
      mad.wide.u32 r104.b64, r1, 4, r104.b64
      setp.lt.u32 p0, r1, 500
      @p0 bra again)");
  const WarpRun run = survey();
  EXPECT_TRUE(run.loops.empty());
  EXPECT_EQ(run.executions, execute().executions);
}

TEST_F(Loops, AnEndlessLoopIsNotJumpedOver) {
  load("again:\n ld.global.u32 {r3}, [r104.b64]\n bar.sync 0\n bra again");
  const WarpRun run = survey();
  EXPECT_TRUE(run.loops.empty());
  EXPECT_GE(run.executed, 100'000);
}

TEST_F(Loops, OnlyValuesThatCostTimeAreObstacles) {
  const std::string test = "\n setp.eq.u32 p0, r1, 0\n";
  const std::string from_global = "ld.global.u32 {r1}, [r104.b64]" + test;
  EXPECT_EQ(obstacle(from_global + "@p0 add.u32 r2, r1, 1"), "none");
  EXPECT_THAT(obstacle(from_global + "@p0 st.shared.u32 [0], {0}"), HasSubstr("global memory"));
  EXPECT_THAT(obstacle("ld.shared.u32 {r1}, [0]" + test + "@p0 exit"), HasSubstr("other warps"));
  EXPECT_THAT(obstacle("mov.u32 r1, %clock" + test + "@p0 exit"), HasSubstr("the clock"));
  EXPECT_EQ(obstacle("setp.eq.u32 p1, r100, 99\n@p1 " + from_global + "@p0 exit"), "none");
}

TEST_F(Loops, SpillSlotsAreToldApart) {
  const auto reloading = [&](int offset) {
    return obstacle(fmt::format(R"(
        mov.u32 r9, 0
        ld.global.u32 {{r1}}, [r104.b64]
        st.local.u32 [r9 + 4], {{r1}}
        st.local.u32 [r9 + 8], {{r101}}
        ld.local.u32 {{r2}}, [r9 + {}]
        st.shared.u32 [r2], {{0}})",
                                offset));
  };
  EXPECT_EQ(reloading(8), "none");
  EXPECT_THAT(reloading(4), HasSubstr("global memory"));
}

}  // namespace
}  // namespace hgemmsim::functional
