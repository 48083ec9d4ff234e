#include "sim/timing/sm/banks.hpp"

#include <gtest/gtest.h>

#include <random>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim::timing {
namespace {

LaneAddresses strided(std::uint64_t stride, std::uint64_t base = 0) {
  LaneAddresses addresses;
  for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = base + lane * stride;
  return addresses;
}

TEST(Banks, MatchEveryPatternRecordedOnAnH100) {
  const std::string table = read_text_file(data_folder() / "tests/data/shared-wavefronts-h100.csv");
  const std::vector<std::string_view> rows = split(trim(table), '\n');
  ASSERT_EQ(rows.size(), 519);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const std::vector<std::string_view> cells = split(rows[row], ',');
    const std::vector<std::string_view> name = split(cells[0], '.');
    const int size = parse_integer(name[1].substr(1)).value();
    const bool is_matrix = name[0] == "ldmatrix";
    LaneAddresses addresses{};
    LaneMask lanes = 0;
    const std::vector<std::string_view> offsets = split(cells[2], ' ');
    for (int lane = 0; lane < (is_matrix ? 8 * size : kWarpSize); ++lane) {
      if (offsets[lane] == "-") continue;
      addresses[lane] = parse_integer(offsets[lane]).value();
      lanes |= 1U << lane;
    }
    const BankAccess access = name[0] == "ld" ? BankAccess::shared_load : BankAccess::plain;
    EXPECT_EQ(count_wavefronts(addresses, lanes, is_matrix ? 16 : size / 8, access, 32).actual,
              parse_integer(cells[1]))
        << rows[row];
  }
}

TEST(Banks, FollowTheirNumber) {
  const auto cost = [](int stride, int bytes, int banks) {
    return count_wavefronts(strided(stride), kAllLanes, bytes, BankAccess::shared_load, banks);
  };
  EXPECT_EQ(cost(16, 16, 32), (Wavefronts{4, 4}));
  EXPECT_EQ(cost(128, 16, 32), (Wavefronts{32, 4, 0xff}));
  EXPECT_EQ(cost(16, 16, 64), (Wavefronts{2, 2}));
  EXPECT_EQ(cost(128, 4, 64), (Wavefronts{16, 1, 0x55555555}));
  EXPECT_EQ(cost(4, 4, 16), (Wavefronts{2, 2}));
  EXPECT_EQ(cost(128, 4, 33), (Wavefronts{1, 1}));
  EXPECT_EQ(count_wavefronts(strided(0), kAllLanes, 4, BankAccess::unmerged, 32).actual, 32);
}

TEST(Banks, TheMemoNeverChangesAnAnswer) {
  std::mt19937 random(1);
  WavefrontMemo memo;
  for (int i = 0; i < 5000; ++i) {
    const LaneAddresses addresses = strided(random() % 2 * 60 + 2, random() % 64 * 2);
    const LaneMask lanes = random() % 2 == 0 ? kAllLanes : 0xfff0;
    ASSERT_EQ(memo.count(addresses, lanes, 2, BankAccess::shared_load, 32),
              count_wavefronts(addresses, lanes, 2, BankAccess::shared_load, 32));
  }
}

}  // namespace
}  // namespace hgemmsim::timing
