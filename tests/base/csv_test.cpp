#include "sim/base/csv.hpp"

#include <gmock/gmock.h>

namespace hgemmsim {
namespace {

using testing::ElementsAre;

TEST(Csv, QuotedCellsHoldSeparatorsQuotesAndLineEnds) {
  const auto records = read_csv("a, b ,\n\n,,\n\"1,024\",\"say \"\"x\"\"\nagain\",19\"\nlast");
  ASSERT_EQ(records.size(), 3);
  EXPECT_THAT(records[0].cells, ElementsAre("a", "b", ""));
  EXPECT_THAT(records[1].cells, ElementsAre("1,024", "say \"x\"\nagain", "19\""));
  EXPECT_EQ(records[1].line, 4);
  EXPECT_EQ(records[2].line, 6);
  EXPECT_FALSE(records[2].has_open_quote);
}

TEST(Csv, ARunOfSpacesIsOneSeparator) {
  EXPECT_THAT(read_csv("  1   2 \"a b\"", ' ').at(0).cells, ElementsAre("1", "2", "a b"));
}

TEST(Csv, AnOpenQuoteIsMarkedAtItsRecord) {
  const auto records = read_csv("a\n\"b\nc\n");
  ASSERT_EQ(records.size(), 2);
  EXPECT_TRUE(records[1].has_open_quote);
  EXPECT_EQ(records[1].line, 2);
}

}  // namespace
}  // namespace hgemmsim
