#include "sim/timing/sm/coalescer.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace hgemmsim::timing {
namespace {

LaneAddresses by_lane(const std::function<std::uint64_t(int)>& address) {
  LaneAddresses addresses;
  for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = address(lane);
  return addresses;
}

std::vector<std::pair<std::uint64_t, int>> as_pairs(const std::vector<LineAccess>& lines) {
  std::vector<std::pair<std::uint64_t, int>> pairs;
  pairs.reserve(lines.size());
  for (const LineAccess line : lines) pairs.emplace_back(+line.line, +line.sectors);
  return pairs;
}

TEST(Coalescer, FindsEachTouchedSectorOnce) {
  std::mt19937 random(2);
  for (int i = 0; i < 1000; ++i) {
    LaneAddresses addresses;
    for (std::uint64_t& address : addresses) address = random() % 512 * 4;
    const LaneMask lanes = random();
    std::uint64_t expected = 0;
    for_each_bit(lanes, [&](int lane) { expected |= std::uint64_t{1} << addresses[lane] / 32; });

    std::vector<LineAccess> lines;
    ASSERT_EQ(coalesce(addresses, lanes, lines), std::popcount(expected));
    for (const LineAccess line : lines) ASSERT_EQ(line.sectors, expected >> 4 * line.line & 15);
  }
}

TEST(Coalescer, ItsMemoryNeverChangesAnAnswer) {
  std::mt19937 random(3);
  Coalescer coalescer;
  for (int i = 0; i < 5000; ++i) {
    const std::int64_t stride = std::array{4, -4, 36, -260}[random() % 4];
    const std::int64_t base = 0x10000 + random() % 256 * 4;
    const LaneAddresses addresses = by_lane([&](int lane) { return base + lane * stride; });
    const LaneMask lanes = random() % 4 == 0 ? 0xfff0 : kAllLanes;
    std::vector<LineAccess> remembered;
    std::vector<LineAccess> fresh;
    ASSERT_EQ(coalescer.coalesce(addresses, lanes, remembered), coalesce(addresses, lanes, fresh));
    ASSERT_EQ(as_pairs(remembered), as_pairs(fresh));
  }
}

/// The sectors that the profiler counts in L1, and the requests and sectors that it counts in L2.
using CopyCounts = std::array<std::size_t, 3>;

CopyCounts count_copy(CopySplitter& splitter, const std::function<std::uint64_t(int)>& from,
                      const std::function<std::uint64_t(int)>& to) {
  std::vector<LineAccess> lines;
  const std::size_t counted = splitter.split(by_lane(from), by_lane(to), kAllLanes, lines);
  std::size_t asked = 0;
  for (const LineAccess line : lines) asked += sector_count(line.sectors);
  return {counted, lines.size(), asked};
}

TEST(CopySplitter, MatchesAnH100OnPaddedRows) {
  struct Recorded {
    int row_lanes, padding;
    CopyCounts counts;
  };
  CopySplitter splitter;
  for (const Recorded& row : std::vector<Recorded>{{1, 0, {32, 32, 32}},
                                                   {2, 0, {16, 16, 16}},
                                                   {2, 32, {16, 16, 16}},
                                                   {4, 0, {16, 8, 16}},
                                                   {4, 32, {16, 10, 16}},
                                                   {4, 64, {16, 8, 16}},
                                                   {8, 0, {16, 4, 16}},
                                                   {8, 16, {18, 10, 24}},
                                                   {8, 32, {16, 7, 16}},
                                                   {8, 48, {18, 10, 24}},
                                                   {8, 64, {16, 6, 16}},
                                                   {16, 16, {18, 8, 24}},
                                                   {16, 48, {18, 10, 24}}}) {
    const auto rows = [&](int pitch) {
      return [&row, pitch](int lane) {
        return lane / row.row_lanes * pitch + lane % row.row_lanes * 16;
      };
    };
    EXPECT_EQ(count_copy(splitter, rows(2048), rows(16 * row.row_lanes + row.padding)), row.counts)
        << row.row_lanes << " lanes, padded by " << row.padding;
  }
}

TEST(CopySplitter, MatchesAnH100OnShiftsAndSwizzles) {
  const auto dense = [](int shift, int stride = 16) {
    return [=](int lane) { return shift + lane * stride; };
  };
  CopySplitter splitter;
  EXPECT_EQ(count_copy(splitter, dense(0), dense(16)), (CopyCounts{20, 12, 32}));
  EXPECT_EQ(count_copy(splitter, dense(16), dense(0)), (CopyCounts{20, 12, 32}));
  EXPECT_EQ(count_copy(splitter, dense(0), dense(32)), (CopyCounts{16, 8, 16}));
  EXPECT_EQ(count_copy(splitter, dense(0, 32), dense(0, 32)), (CopyCounts{32, 8, 32}));
  EXPECT_EQ(count_copy(splitter, dense(0, 32), dense(0)), (CopyCounts{16, 32, 32}));
  EXPECT_EQ(count_copy(splitter, dense(0), [](int lane) { return (lane ^ (lane / 8 + 4)) * 16; }),
            (CopyCounts{16, 4, 16}));
}

}  // namespace
}  // namespace hgemmsim::timing
