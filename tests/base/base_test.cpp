#include <cmath>

#include "sim/base/half.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/base/yaml_file.hpp"
#include "tests/expect_error.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (std::uint32_t half = 0; half <= 0xffff; ++half) {
    const float value = half_to_float(half);
    ASSERT_EQ(float_to_half(value), std::isnan(value) ? 0x7fff : half) << half;
  }
  EXPECT_EQ(half_to_float(0x0001), 0x1p-24F);
  EXPECT_EQ(half_to_float(0xfbff), -65504.F);
}

TEST(Half, EveryMidpointRoundsToEven) {
  for (std::uint32_t half = 0; half < 0x7bff; ++half) {
    const float middle = (half_to_float(half) + half_to_float(half + 1)) / 2;
    ASSERT_EQ(float_to_half(middle), half + half % 2);
    ASSERT_EQ(float_to_half(std::nextafter(middle, 0.F)), half);
    ASSERT_EQ(float_to_half(std::nextafter(middle, 1e9F)), half + 1);
  }
  EXPECT_EQ(float_to_half(65520.F), 0x7c00);
  EXPECT_EQ(float_to_bfloat(1.F + 0x1p-8F), 0x3f80);
  EXPECT_EQ(float_to_bfloat(1.F + 0x3p-8F), 0x3f82);
}

TEST(Text, ReadsNumbersAsPeopleWriteThem) {
  EXPECT_EQ(parse_integer(" 1_024 "), 1024);
  EXPECT_EQ(parse_integer("-0x10"), -16);
  EXPECT_EQ(parse_real("+1.5e3"), 1500);
  for (const char* bad : {"", "_1", "1,024", "1.5", "--1", "99999999999999999999"})
    EXPECT_EQ(parse_integer(bad), std::nullopt) << bad;
  for (const char* bad : {"", "nan", "inf", "1,5", "+-1"})
    EXPECT_EQ(parse_real(bad), std::nullopt) << bad;
}

TEST(Text, SuggestsTheNearestNameOrListsThemAll) {
  EXPECT_EQ(suggest("blok", {"grid", "block"}), "; did you mean 'block'?");
  EXPECT_EQ(suggest("zzzzz", {"grid", "block"}), "; the choices are grid, block");
  EXPECT_EQ(with_commas(1234567), "1,234,567");
}

TEST(Table, AlignsItsColumns) {
  const TableRows rows = {{"Name", "N"}, {"a", "100"}};
  EXPECT_EQ(plain_table(rows, "lr"), "Name    N\na     100\n");
  EXPECT_EQ(markdown_table(rows, "lr"), "| Name | N |\n|---|--:|\n| a | 100 |\n");
}

TEST(Sha256, MatchesTheStandardsExample) {
  EXPECT_EQ(sha256("abc").substr(0, 16), "ba7816bf8f01cfea");
}

TEST(Files, TextIsTheSameHoweverItWasSaved) {
  const ScratchFolder folder;
  const auto path = folder.path() / "a file.txt";
  for (const std::string& saved :
       {"a b\nc\n"s, "a b\r\nc\r\n"s, "a b\rc\r"s, "\xEF\xBB\xBF\141 b\nc\n"s,
        "a\xC2\xA0\142\nc\n"s, "\xFF\xFE\141\0 \0b\0\n\0c\0\n\0"s, "\xFE\xFF\0a\0 \0b\0\n\0c\0\n"s,
        "a b\nc\n\x1A"s}) {
    write_file(path, saved);
    EXPECT_EQ(read_text_file(path), "a b\nc\n");
  }
}

TEST(Files, ErrorsNameTheFileAndTheCause) {
  const ScratchFolder folder;
  const auto path = folder.path() / "x";
  EXPECT_THAT(message_of([&] { read_file(path); }), HasSubstr("x: cannot read it: No such file"));
  EXPECT_THAT(message_of([&] { read_file(folder.path()); }), HasSubstr("Is a directory"));
  write_file(path, std::string(3000, 'a'));
  EXPECT_THAT(message_of([&] { read_file(path, 2048); }), HasSubstr("limit of 2 KiB"));
  EXPECT_THAT(message_of([] { write_file("/dev/full", "a"); }), HasSubstr("No space left"));
}

TEST(Files, AnUnfinishedOutputLeavesTheOldFileAndNothingElse) {
  const ScratchFolder folder;
  const auto path = folder.path() / "out";
  write_file(path, "old");
  OutputFile(path).write("new");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Yaml, ValuesKnowTheirLines) {
  const YamlValue root = parse_yaml("a: 1\n\nB:\t[x, y]\n", "f.yaml");
  EXPECT_EQ(root.at("b").list().at(1).scalar(), "y");
  EXPECT_EQ(message_of([&] { root.at("b").scalar(); }), "f.yaml:3: 'B' must be a single value");
}

TEST(Yaml, RefusesAnUnclosedQuoteAtItsLine) {
  for (const char* rest :
       {"b: \"one SM\nc:\n  d: 1\n", "b: 'one SM\nc: 1\n", "b: \"one SM\nc: 1", "b: \"one SM\n",
        "b: \"one SM\\\"\nc: 1\n", "b: 'it''s\nc: 1\n", "b: &name \"one SM\nc: 1\n",
        "b: !!str \"one SM\nc: 1\n", "b: \"one SM\nc: 1  # 19\"\n", "b: \"one SM\nc: \"two\"\n",
        "b: [1, \"two]\nc: 1\n", "b: {c: 'two}\nd: 1\n", "\"b: 1\nc: 2\n"}) {
    EXPECT_THAT(message_of([&] { parse_yaml(std::string("a: \"µ\"\n") + rest, "f"); }),
                HasSubstr("f:2: the quote"))
        << rest;
  }
  for (const char* nested : {"a:\n  b: 'x\n  c: y'\n", "a:\n  - \"x\n  - y\"\n"})
    EXPECT_THAT(message_of([&] { parse_yaml(nested, "f"); }), HasSubstr("f:2: the quote"))
        << nested;
}

TEST(Yaml, TakesQuotesThatAreClosedOrPartOfAText) {
  for (const auto& [text, value] : {std::pair{"a: \"x\n  note: y\"\nb: 1\n", "x note: y"},
                                    {"a: \"x\ny\"\nb: 1\n", "x y"},
                                    {"a:\n  \"x\n  note: y\"\n", "x note: y"},
                                    {"a: 'it''s'\n", "it's"},
                                    {"a: it's 19\"  # 'so\n", "it's 19\""},
                                    {"a: |\n  \"x\nb: 1\n", "\"x"}})
    EXPECT_EQ(parse_yaml(text, "f").at("a").scalar(), value) << text;
}

TEST(Yaml, RefusesWhatItWouldMisread) {
  const auto error = [](const std::string& text) {
    return message_of([&] { parse_yaml(text, "f"); });
  };
  EXPECT_EQ(error("a: 1\na: 2"), "f:2: 'a' is repeated; it was first set on line 1");
  EXPECT_THAT(error("a:\n\tb: 1"), HasSubstr("f:2: indented with a tab"));
  EXPECT_THAT(error("a: 1\n---\nb: 2"), HasSubstr("f:3: a second YAML document"));
  EXPECT_THAT(error("a: [1"), HasSubstr("not valid YAML"));
  EXPECT_THAT(error("# nothing"), HasSubstr("empty"));
  EXPECT_THAT(error("a: &a [*a]"), HasSubstr("nested deeper"));

  std::string laughs = "k0: &k0 [1, 1]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string inner = "*k" + std::to_string(i - 1);
    laughs.append("k" + std::to_string(i)).append(": &k" + std::to_string(i));
    laughs.append(" [").append(inner).append(", ").append(inner).append("]\n");
  }
  EXPECT_THAT(error(laughs), HasSubstr("more than 200,000 values"));
}

}  // namespace
}  // namespace hgemmsim
