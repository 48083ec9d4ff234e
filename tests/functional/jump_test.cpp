#include "sim/base/error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Lanes go to instructions 7, 8 or 9, and fall through from there.
constexpr const char* kJumpTable = R"(
  rem.u32 r0, r100, 3
  shl.u32 r0, r0, 4
  brx r0, 112, 7, 8, 9
  add.u32 r1, r1, 1
  add.u32 r1, r1, 10
  add.u32 r1, r1, 100
  st.global.u32 [r104.b64], r1)";

TEST(JumpTable, SendsEachLaneToItsOwnTargetAndJoinsThemAgain) {
  Machine machine(kJumpTable);
  const std::vector<std::uint32_t> data = machine.run();
  for (int lane = 0; lane < kWarpSize; ++lane)
    EXPECT_EQ(data[lane], (std::array{111U, 110U, 100U}[lane % 3]));
  EXPECT_THAT(machine.issues_of(6), testing::ElementsAre(kAllLanes));
}

TEST(JumpTable, GivesTheSameTraceWithoutValues) {
  Machine machine(kJumpTable);
  EXPECT_EQ(machine.trace(Values::for_timing).events, machine.trace(Values::all).events);
}

TEST(JumpTable, FaultsOnATargetOutsideTheKernel) {
  EXPECT_THAT([] { Machine("brx r100, 0x4000, 5").run(); },
              ThrowsMessage<KernelFault>(HasSubstr("jumps to 0x4000, where no code starts")));
}

TEST(Exit, TakesTheLanesInWhichBothOfItsPredicatesHold) {
  Machine machine("setp.lt.u32 p0, r100, 8\n setp.ge.u32 p1, r100, 4\n @p0 exit p1\n nop");
  EXPECT_THAT(machine.issues_of(3), testing::ElementsAre(~0xf0U));
  EXPECT_EQ(machine.trace(Values::for_timing).events, machine.trace(Values::all).events);
}

TEST(SystemCall, AFailedAssertionNamesItsThreadWithOrWithoutValues) {
  Machine machine("setp.eq.u32 p0, r100, 5\n mov.u32 r0, 0xffffff10\n @p0 system_call _, r0");
  for (const Values values : {Values::all, Values::for_timing}) {
    EXPECT_THAT([&] { machine.trace(values); },
                ThrowsMessage<KernelFault>(
                    HasSubstr("thread (5, 0, 0) of block (0, 0, 0) fails an assertion")));
  }
}

TEST(SystemCall, AnUnknownRoutineFaults) {
  EXPECT_THAT([] { Machine("system_call _, 0").run(); },
              ThrowsMessage<KernelFault>(HasSubstr("other than printf and assert")));
}

}  // namespace
}  // namespace hgemmsim::test
