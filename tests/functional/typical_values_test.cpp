#include "sim/functional/typical_values.hpp"

#include <gmock/gmock.h>

#include "sim/functional/slice_obstacles.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

/// Loads r0 from memory, and makes r1 a float that depends on it.
const std::string kLoadsFloat = "ld.global.u32 r0, [r104.b64]\nadd.f32 r1, r0, r0\n";
const std::string kSkipsIfP0 = "\n@p0 bra end\nst.global.u32 [r104.b64], r100\nend: nop";

/// Whether the program, with typical values where it may have them, runs without its data.
bool runs_without_data(const std::string& text) {
  Machine machine(text);
  machine.program = functional::with_typical_values(machine.program).value_or(machine.program);
  try {
    machine.trace(Values::without_data);
  } catch (const functional::SliceObstacle&) {
    return false;
  }
  return true;
}

TEST(TypicalValues, GiveTheTraceOfOrdinaryNumbersWhereMemoryHoldsZeros) {
  Machine machine(kLoadsFloat + "setp.eq.f32 p0, r1, 0" + kSkipsIfP0);
  const TraceChunk on_zeros = machine.trace();
  machine.data.assign(machine.data.size(), std::bit_cast<std::uint32_t>(3.0F));
  const TraceChunk ordinary = machine.trace();
  EXPECT_NE(ordinary.events, on_zeros.events);
  machine.data.assign(machine.data.size(), 0);
  machine.program = functional::with_typical_values(machine.program).value();
  EXPECT_EQ(machine.trace(Values::without_data).events, ordinary.events);
  EXPECT_THAT(machine.data, testing::Each(0));
}

TEST(TypicalValues, StandForFloatsThatIntegerInstructionsTest) {
  EXPECT_TRUE(
      runs_without_data(kLoadsFloat + "shr.u32 r2, r1, 23\nsetp.eq.u32 p0, r2, 0" + kSkipsIfP0));
  EXPECT_TRUE(runs_without_data(kLoadsFloat + "setp.eq.u32 p0, r0, 0" + kSkipsIfP0));
}

TEST(TypicalValues, NeverStandForIntegersAddressesOrTripCounts) {
  EXPECT_FALSE(
      runs_without_data("ld.global.u32 r0, [r104.b64]\nsetp.eq.u32 p0, r0, 0" + kSkipsIfP0));
  EXPECT_FALSE(runs_without_data(kLoadsFloat + "and.u32 r2, r1, 4\nld.shared.u32 r3, [r2]"));
  EXPECT_FALSE(runs_without_data(kLoadsFloat + R"(
    st.shared.u32 [r101], r1
    ld.shared.u32 r2, [r101]
    ld.shared.u32 r3, [r2])"));
  EXPECT_FALSE(runs_without_data(kLoadsFloat + R"(
    loop: setp.le.f32 p0, r1, 0
    @p0 bra end
    mul.f32 r1, r1, 0
    bra loop
    end: nop)"));
}

TEST(TypicalValues, LeaveFloatsThatAreNotDataAlone) {
  const Machine machine("cvt.f32.u32 r1, r100\nsetp.eq.f32 p0, r1, 0" + kSkipsIfP0);
  EXPECT_FALSE(functional::with_typical_values(machine.program));
}

TEST(NeededValues, ASpillSlotMayHoldDataAndLaterAnAddress) {
  const auto needs_data = [](const std::string& second_store) {
    const Machine machine("ld.global.u32 r0, [r104.b64]\nst.local.u32 [r8], r0\n" + second_store +
                          "\nld.local.u32 r1, [r8]\nld.shared.u32 r2, [r1]");
    return needs_global_data(machine.program, Values::for_timing);
  };
  EXPECT_FALSE(needs_data("st.local.u32 [r8], r101"));
  EXPECT_TRUE(needs_data("st.local.u16 [r8], r101"));
  EXPECT_TRUE(needs_data("st.local.u32 [r8+4], r101"));
  EXPECT_TRUE(needs_data("@p0 st.local.u32 [r8], r101"));
}

TEST(NeededValues, ARegisterThatIsLiveAcrossOneCallIsNotLiveAtAnother) {
  const Machine machine(R"(
    ld.global.u32 r0, [r104.b64]
    mov.u32 r9, 112
    call function
    mov.u32 r0, 0
    mov.u32 r9, 160
    call function
    ld.shared.u32 r1, [r0]
    exit
    function: ret r9)");
  EXPECT_FALSE(needs_global_data(machine.program, Values::for_timing));
}

}  // namespace
}  // namespace hgemmsim::test
