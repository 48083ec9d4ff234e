#include <fmt/format.h>

#include <random>
#include <set>

#include "sim/analysis/layouts.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim::analysis {
namespace {

WarpAccess random_access(std::mt19937& random) {
  WarpAccess access{.bytes = 1 << random() % 5,
                    .rule = static_cast<timing::BankAccess>(random() % 3)};
  if (random() % 2 == 0) access.lanes = random() | 1;
  const unsigned spread = 1 << random() % 10;
  const int pairing = random() % 2;
  for (int lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] =
        (lane & pairing) != 0 ? access.addresses[lane - 1] : random() % spread * access.bytes;
  return access;
}

TEST(BankSchedule, HasTheModelsWavefrontsAndOneWordABankInEach) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const WarpAccess access = random_access(random);
    const int banks = std::array{32, 32, 16, 64, 24, 2}[trial % 6];
    std::map<std::pair<int, int>, std::uint64_t> served;
    std::set<int> wavefronts;
    std::set<int> extra;
    for (const BankVisit& visit : schedule_banks(access, banks)) {
      const std::uint64_t word = access.addresses[visit.lane] / kWordBytes;
      ASSERT_EQ(served.try_emplace({visit.wavefront, visit.bank}, word).first->second, word);
      (visit.extra ? extra : wavefronts).insert(visit.wavefront);
    }
    const Cost cost = cost_of(access, banks);
    ASSERT_EQ(wavefronts.size(), cost.ideal) << trial;
    ASSERT_EQ(extra.size(), cost.excess()) << trial;
  }
}

Words remedies(const std::vector<CountedAccess>& array) {
  Words found;
  for (const Layout& layout : suggest_layouts(array[0].access, array, 32))
    found.push_back(fmt::format("{}: {}", layout.instruction(), layout.after.excess()));
  return found;
}

TEST(Layouts, AreJudgedOnEveryAccessToTheArray) {
  const WarpAccess load = matrix_access(64, 0);
  const std::string swizzle =
      "Swizzle each row of 64 bytes, moving 16-byte chunk c to c ^ (row / 2 % 4): 0";
  EXPECT_THAT(remedies({{load}}), ElementsAre("Pad each row of 64 bytes to 80: 0", swizzle));
  // Padding makes a store of whole rows conflict, which rules it out if such stores are many.
  const WarpAccess store = access_from_formula("lane * 16", "1", 16);
  EXPECT_THAT(remedies({{load}, {store, 1}}),
              ElementsAre(swizzle, "Pad each row of 64 bytes to 80: 4"));
  EXPECT_THAT(remedies({{load}, {store, 9}}),
              ElementsAre("Pad each row of 128 bytes to 144: 0", swizzle));
  EXPECT_THAT(remedies({{matrix_access(80, 0)}}), ElementsAre());
}

TEST(Layouts, KeepDifferentAddressesApartAndAligned) {
  std::mt19937 random(2);
  int suggested = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const int bytes = 1 << random() % 5;
    const WarpAccess access =
        access_from_formula(fmt::format("1024 + lane * {}", 16 * (1 + random() % 32)), "1", bytes);
    for (const Layout& layout : suggest_layouts(access, std::vector<CountedAccess>{{access}}, 32)) {
      const WarpAccess moved = layout.applied_to(access);
      EXPECT_EQ(useful_bytes(moved), kWarpSize * bytes);
      for (const std::uint64_t address : moved.addresses) EXPECT_EQ(address % bytes, 0);
      EXPECT_LT(cost_of(moved, 32).actual, cost_of(access, 32).actual);
      ++suggested;
    }
  }
  EXPECT_GT(suggested, 100);
}

TEST_F(Cli, BanksNamesTheLanesThatCollide) {
  EXPECT_THAT(output_of({"banks", "--address", "lane * 128", "--bytes", "16"}),
              AllOf(HasSubstr("32 wavefronts, 4 ideal, 28 extra: 8-way conflict"),
                    HasSubstr("lanes 0-7 are 128 bytes apart and meet in bank 0"),
                    HasSubstr("\n  2!  1  1  1  1  ·")));
  EXPECT_THAT(output_of({"banks", "--address", "lane * 128", "--set", "shared.banks=64", "--lanes",
                         "lane < 8"}),
              HasSubstr("4 wavefronts"));
  EXPECT_THAT(
      output_of({"banks", source("traces/examples/bank-conflicts.trace"), "--instruction", "3"}),
      HasSubstr("4 wavefronts, 4 ideal"));
  EXPECT_THAT(
      output_of({"banks", "lessons/transpose", "--param", "N=64", "--block", "3", "--warp", "5"}),
      AllOf(HasSubstr("warp 5 of block 3"), HasSubstr("meet in bank 5")));
}

TEST_F(Cli, ViewsRefuseBadInputWithItsCause) {
  const Words small = {"lessons/transpose", "--param", "N=32"};
  expect_refusal(2, {"banks"}, {"give --address"});
  expect_refusal(2, {"banks", "--address", "lane * 2"}, {"lane 1 has address 2"});
  expect_refusal(2, {"banks", "--address", "0 - 4"}, {"lane 0 has address -4"});
  expect_refusal(2, {"banks", "--address", "lanes"}, {"did you mean 'lane'"});
  expect_refusal(2, {"banks", "--address", "0", "--lanes", "lane > 40"}, {"no lane"});
  expect_refusal(2, {"banks", "--address", "0", "--mnk", "4"}, {"needs a kernel"});
  expect_refusal(2, {"occupancy", "--mnk", "4"}, {"needs a kernel"});
  expect_refusal(2, {"banks", "--ldmatrix", "132"}, {"multiple of 16"});
  expect_refusal(2, Words{"banks", "--line", "2"} + small, {"no such access"});
  expect_refusal(2, Words{"profile", "--line", "2"} + small, {"no instruction of line 2"});
  expect_refusal(2, Words{"diverge", "--warp", "8"} + small, {"a block has 8 warps"});
  expect_refusal(2, Words{"diverge", "--block", "1"} + small, {"the launch has 1 block"});
  expect_refusal(2, Words{"timeline", "--sm", "132"} + small, {"132 SMs"});
  expect_refusal(2, Words{"timeline", "--sm", "100"} + small, {"got no block"});
  expect_refusal(2, Words{"timeline", "--from", "999999"} + small, {"ends at cycle"});
  expect_refusal(2, Words{"run", "--check-races", "--timing-only"} + small, {"--check-races"});
  expect_refusal(2, Words{"run", "--html", "a", "--json", "a"} + small, {"two outputs"});
  expect_refusal(2, {"diverge", source("traces/examples/divergence.trace")}, {"name its workload"});
  expect_refusal(2, {"occupancy", "--block-threads", "1024", "--registers", "128"},
                 {"131072 registers"});
}

}  // namespace
}  // namespace hgemmsim::analysis
