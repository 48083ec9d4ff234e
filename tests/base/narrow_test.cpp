#include "sim/base/narrow.hpp"

#include <cmath>
#include <cstdint>

#include "tests/expect_error.hpp"

namespace hgemmsim {
namespace {

TEST(Narrow, KeepsWhatFitsAndRefusesTheRest) {
  EXPECT_EQ(narrow<std::uint16_t>(65'535), 65'535);
  EXPECT_EQ(narrow<std::int8_t>(-128.0), -128);
  EXPECT_EQ(narrow<std::uint8_t>(255.5), 255);
  EXPECT_THAT(message_of([] { narrow<std::uint16_t>(65'536); }),
              testing::HasSubstr("65536 is outside the simulator's range for it, 0 to 65535"));
  EXPECT_THROW(narrow<std::uint64_t>(-1), InputError);
  EXPECT_THROW(narrow<std::uint8_t>(256.0), InputError);
  EXPECT_THROW(narrow<std::int64_t>(0x1p63), InputError);
  EXPECT_THROW(narrow<int>(std::nan("")), InputError);
}

}  // namespace
}  // namespace hgemmsim
