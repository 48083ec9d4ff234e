#include "sim/base/error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

int splits(Machine& machine) {
  return std::ranges::count_if(machine.trace().events, [](const TraceEvent& event) {
    return (event.flags & TraceEvent::diverged) != 0;
  });
}

class BothModels : public testing::TestWithParam<DivergenceModel> {
 protected:
  static Machine machine(const std::string& text) {
    Machine result(text);
    result.gpu.sm.divergence = GetParam();
    return result;
  }
  static Machine if_else(int bit) {
    return machine("and.u32 r0, r100, " + std::to_string(bit) + R"(
      setp.ne.u32 p0, r0, 0
      @p0 bra odd
      nop
      bra join
      odd: nop
      join: @p0 nop)");
  }
};
INSTANTIATE_TEST_SUITE_P(Divergence, BothModels,
                         testing::Values(DivergenceModel::stack, DivergenceModel::independent));

TEST_P(BothModels, ABranchOnLaneParitySplitsOnceAndJoins) {
  Machine m = if_else(1);
  EXPECT_EQ(splits(m), 1);
  EXPECT_THAT(m.issues_of(3), ElementsAre(0x55555555));
  EXPECT_THAT(m.issues_of(5), ElementsAre(0xaaaaaaaa));
  EXPECT_THAT(m.issues_of(6), ElementsAre(kAllLanes));
  EXPECT_EQ(m.trace().events.rbegin()[1].enabled, 0xaaaaaaaa);
}

TEST_P(BothModels, ABranchOnWarpParityDoesNotSplit) {
  Machine m = if_else(32);
  EXPECT_EQ(splits(m), 0);
  EXPECT_THAT(m.issues_of(3), ElementsAre(kAllLanes));
}

TEST_P(BothModels, LanesLeaveALoopOneByOneAndJoinAfterIt) {
  Machine m = machine(R"(
    loop: add.u32 r0, r0, 1
    setp.le.u32 p0, r0, r100
    @p0 bra loop
    nop)");
  m.launch.block = {3};
  EXPECT_THAT(m.issues_of(0), ElementsAre(7, 6, 4));
  EXPECT_THAT(m.issues_of(3), ElementsAre(7));
}

TEST_P(BothModels, LanesThatReturnApartJoinAfterTheCall) {
  Machine m = machine(R"(
    mov.u32 r0, 96
    call function
    exit
    function: setp.lt.u32 p0, r100, 4
    @p0 bra other
    ret r0
    other: ret r0)");
  EXPECT_THAT(m.issues_of(2), ElementsAre(kAllLanes));
}

TEST_P(BothModels, ABarrierDoesNotWaitForLanesOnTheirWayToExit) {
  Machine m = machine(R"(
    setp.ge.u32 p0, r100, 40
    @p0 bra end
    st.shared.u32 [r101], {r100}
    bar.sync 0
    ld.shared.u32 r0, [156]
    st.global.u32 [r104.b64], {r0}
    end: nop)");
  m.launch.block = {64};
  EXPECT_EQ(m.run()[0], 39U);
}

constexpr const char* kSpinLock = R"(
  spin: yield
  atom.shared.cas.u32 r0, [0], 0, 1
  setp.ne.u32 p0, r0, 0
  @p0 bra spin
  ld.global.u32 r1, [r102.b64]
  add.u32 r1, r1, 1
  st.global.u32 [r102.b64], {r1}
  st.shared.u32 [0], {0})";

TEST(Divergence, ASpinLockWithinAWarpNeedsIndependentScheduling) {
  Machine m(kSpinLock);
  EXPECT_EQ(m.run()[0], 32U);
  m.gpu.sm.divergence = DivergenceModel::stack;
  EXPECT_THAT([&] { m.run(); }, ThrowsMessage<KernelFault>(HasSubstr("loop forever")));
}

TEST(Divergence, MachineCodeJoinsOnlyWhereItSaysSo) {
  Machine m(R"(
    converge.begin 0
    setp.lt.u32 p0, r100, 4
    setp.eq.u32 p1, r100, 31
    @p1 converge.leave 0
    @p1 bra out
    @p0 bra early
    nop
    early: nop
    converge.wait 0
    out: nop
    bar.warp.sync 0xffffffff
    nop)",
            Isa::sass);
  EXPECT_THAT(m.issues_of(7), UnorderedElementsAre(0xf, 0x7ffffff0));
  EXPECT_THAT(m.issues_of(9), UnorderedElementsAre(0x7fffffff, 0x80000000));
  EXPECT_THAT(m.issues_of(11), ElementsAre(kAllLanes));
}

TEST(Divergence, AWarpArrivesOnceAllItsPathsHaveReachedTheBarrier) {
  Machine m(R"(
    setp.lt.u32 p0, r100, 4
    @p0 bra other
    bar.sync.unaligned 1
    exit
    other: bar.sync.unaligned 1)");
  std::vector<int> arrivals;
  for (const TraceEvent& event : m.trace().events) {
    if (m.program.instructions[event.pc].opcode == Opcode::bar_sync)
      arrivals.push_back(event.flags);
  }
  EXPECT_THAT(arrivals, ElementsAre(0, TraceEvent::arrives));

  m.program.instructions[Machine::kFirstPc + 2].sources[0].value = 2;
  EXPECT_THAT([&] { m.run(); }, ThrowsMessage<KernelFault>(HasSubstr("another barrier")));
}

TEST(Divergence, LanesMayNotReachAnAlignedBarrierByDifferentInstructions) {
  Machine m("setp.lt.u32 p0, r100, 4\n@p0 bar.sync 0\n@!p0 bar.sync 0");
  EXPECT_THAT([&] { m.run(); },
              ThrowsMessage<KernelFault>(HasSubstr("lanes of one warp at different barriers")));
}

TEST(Divergence, WarpsAtDifferentBarriersAreReportedAtOnce) {
  Machine m("shr.u32 r0, r100, 5\nbar.sync r0");
  m.launch.block = {64};
  EXPECT_THAT([&] { m.run(); },
              ThrowsMessage<KernelFault>(testing::AllOf(HasSubstr("waits at barrier 0"),
                                                        HasSubstr("waits at barrier 1"))));
}

}  // namespace
}  // namespace hgemmsim::test
