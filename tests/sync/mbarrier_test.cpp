#include "sim/sync/mbarrier.hpp"

#include <gmock/gmock.h>

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(MbarrierState, APhaseEndsWhenArrivalsAndBytesAreBothComplete) {
  Mbarrier barrier;
  const auto apply = [&](const Signal& signal) {
    barrier = Mbarrier::from_state(barrier.state());
    return barrier.apply(signal);
  };
  EXPECT_FALSE(apply({.kind = Signal::Kind::init, .count = 3}));
  EXPECT_FALSE(apply({.bytes = -48}));
  EXPECT_FALSE(apply({.count = 1, .bytes = 32, .lanes = 0x11}));
  EXPECT_FALSE(apply({.kind = Signal::Kind::drop, .count = 1}));
  EXPECT_FALSE(barrier.has_ended({.count = 0}));
  EXPECT_TRUE(apply({.bytes = -16}));
  EXPECT_TRUE(barrier.has_ended({.count = 0}));
  EXPECT_TRUE(apply({.count = 2}));
}

TEST(MbarrierState, CountsOutOfRangeAreFaults) {
  const Mbarrier barrier{.expected = 4, .pending = 2, .bytes = Mbarrier::kMaxCount};
  EXPECT_EQ(barrier.range_fault({.count = 2}), std::nullopt);
  EXPECT_THAT(barrier.range_fault({.count = 3}), Optional(HasSubstr("lacks only 2 of 4")));
  EXPECT_THAT(barrier.range_fault({.bytes = 1}), Optional(HasSubstr("count of 1048576 bytes")));
  EXPECT_THAT(Mbarrier{}.range_fault({.count = 1}), Optional(HasSubstr("expects no arrivals")));
}

}  // namespace
}  // namespace hgemmsim
