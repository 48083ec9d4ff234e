#include "sim/isa/targets.hpp"

#include <gmock/gmock.h>

#include "sim/isa/program.hpp"

namespace hgemmsim {
namespace {

TEST(Targets, AreFoundByAnySpellingOfTheirName) {
  for (const char* name : {"sm_90", "sm_90a", "compute_90a"})
    EXPECT_EQ(find_target(compute_capability_of(name))->name, "sm_90a") << name;
  for (const char* name : {"", "sm_", "sm_60", "hopper"})
    EXPECT_EQ(find_target(compute_capability_of(name)), nullptr) << name;
  EXPECT_THAT(described_target_names(), testing::IsSupersetOf({"sm_89", "compute_90a"}));
}

TEST(Targets, GiveAProgramItsAbi) {
  const auto scratch_word = [](const Program& program) {
    return abi_of(program).group_scratch_word;
  };
  EXPECT_EQ(scratch_word({.target = "sm_86"}), kSm75Abi.group_scratch_word);
  EXPECT_EQ(scratch_word({.target = "sm_90"}), kSm90Abi.group_scratch_word);
  EXPECT_EQ(scratch_word({.isa = Isa::ptx, .target = "sm_75"}), kPtxAbi.group_scratch_word);
  // A trace that names no target.
  EXPECT_EQ(scratch_word({.parameter_base = kSm90Abi.parameter_base}), kSm90Abi.group_scratch_word);
  EXPECT_EQ(scratch_word({}), kSm75Abi.group_scratch_word);
}

}  // namespace
}  // namespace hgemmsim
