#include "sim/isa/control_flow.hpp"

#include <gtest/gtest.h>

#include "sim/isa/assembly.hpp"

namespace hgemmsim {
namespace {

std::uint32_t meeting_point(std::string_view text, std::uint32_t branch) {
  return analyse_control_flow(parse_program(text).instructions).reconvergence_point(branch);
}

TEST(ControlFlow, NestedBranchesMeetFromTheInsideOut) {
  constexpr std::string_view kNested = "@p0 bra 4\n@p1 bra 3\nnop\nnop\nexit";
  EXPECT_EQ(meeting_point(kNested, 0), 4U);
  EXPECT_EQ(meeting_point(kNested, 1), 3U);
}

TEST(ControlFlow, ALoopWithABreakMeetsAfterTheLoop) {
  constexpr std::string_view kLoop = "nop\n@p0 bra 4\n@p1 bra 0\nnop\nexit";
  EXPECT_EQ(meeting_point(kLoop, 1), 4U);
  EXPECT_EQ(meeting_point(kLoop, 2), 4U);
}

TEST(ControlFlow, OnlyAnUnguardedExitEndsAPath) {
  EXPECT_EQ(meeting_point("@p0 bra 2\n@p1 exit\nexit", 0), 2U);
  EXPECT_EQ(meeting_point("@p0 bra 2\nexit\nexit", 0), kProgramEnd);
}

TEST(ControlFlow, ACallFallsThroughAndAnEndlessLoopMeetsNothing) {
  EXPECT_EQ(meeting_point("@p0 bra 2\ncall 3\nexit\nret r0", 0), 2U);
  EXPECT_EQ(meeting_point("@p0 bra 0\nbra 0", 0), kProgramEnd);
}

}  // namespace
}  // namespace hgemmsim
