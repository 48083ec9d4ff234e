#include "sim/base/written_bytes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace hgemmsim {
namespace {

TEST(WrittenBytes, AgreesWithAFlagForEachByte) {
  constexpr std::uint64_t kBytes = 40'001;
  std::mt19937_64 random(1);
  for (int round = 0; round < 10; ++round) {
    WrittenBytes record(kBytes);
    std::vector<char> flags(kBytes);
    for (int step = 0; step < 40; ++step) {
      const std::uint64_t bytes = random() % (step % 2 == 0 ? 40 : kBytes);
      const std::uint64_t to = random() % (kBytes - bytes + 1);
      const std::uint64_t from = random() % (kBytes - bytes + 1);
      if (random() % 3 == 0) {
        record.mark(to, bytes);
        std::fill_n(flags.data() + to, bytes, 1);
      } else {
        record.copy(to, record, from, bytes);
        const std::vector<char> source(flags.data() + from, flags.data() + from + bytes);
        std::ranges::copy(source, flags.data() + to);
      }
      const std::uint64_t gap =
          std::find(flags.data() + from, flags.data() + kBytes, 0) - flags.data();
      ASSERT_EQ(record.first_unwritten(from, kBytes - from).value_or(kBytes), gap);
      const std::uint64_t edge = std::min(to, kBytes - 16) / 8 * 8;
      for (int i = 0; i < 16; ++i)
        ASSERT_EQ(record.unwritten_mask(edge, 16) >> i & 1, flags[edge + i] == 0 ? 1U : 0U);
      ASSERT_EQ(record.complete(), std::ranges::count(flags, 0) == 0);
    }
    record.mark(0, kBytes);
    EXPECT_TRUE(record.complete());
  }
}

}  // namespace
}  // namespace hgemmsim
