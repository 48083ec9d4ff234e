// What a class sees: the example on the board, and figures that agree.
#include <regex>

#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

class Teaching : public Cli {
 protected:
  static std::string data(const std::string& name) { return source("tests/analysis/data/" + name); }
};

TEST_F(Teaching, AShortIfSplitsItsWarpOnlyAsWritten) {
  const Words diverge = {"diverge", data("board-if.yaml"), "--model", "stack", "--all", "--isa",
                         "ptx"};
  EXPECT_THAT(output_of(diverge), HasSubstr("with 0 splits"));
  EXPECT_THAT(output_of(diverge + Words{"--as-written"}),
              AllOf(ContainsRegex("run #7 [^\n]*\n[^\n]*run #10 later[^\n]*\n[^\n]*meet at #12"),
                    HasSubstr("exits after 14 instructions, with 1 split")));
  expect_refusal(2, {"run", "tiled", "--as-written", "--isa", "sass"}, {"--as-written", "PTX"});
}

TEST_F(Teaching, TheLadderIsRightAsWrittenAndNoFaster) {
  for (const char* rung :
       {"tiled", "register-tiled", "wmma-staged", "mma-pipelined", "persistent"}) {
    const Words run = {rung, "--mnk", "128,128,64", "--isa", "ptx"};
    const Json written = report_of(run + Words{"--as-written"});
    EXPECT_EQ(written["check"]["verdict"], "correct") << rung;
    EXPECT_GT(written["counters"]["warp_instructions"].get<double>(),
              report_of(run)["counters"]["warp_instructions"].get<double>());
  }
}

TEST_F(Teaching, AUniformBranchIsNeverShownToSplit) {
  std::string ptx = read_file(data("board-if.ptx"));
  ptx.replace(ptx.rfind("@p bra L;"), 9, "@!p bra NEAR; bra.uni L; NEAR: membar.cta;");
  write_file(path("board-if.ptx"), ptx);
  write_file(path("board-if.yaml"), read_file(data("board-if.yaml")));
  EXPECT_THAT(output_of({"diverge", "board-if.yaml", "--model", "stack", "--isa", "ptx"}),
              AllOf(ContainsRegex("@p bra L [^\n]*\n[^\n]*push"), Not(HasSubstr("bra.uni L"))));
}

TEST_F(Teaching, TheTimeIsTheCyclesOverTheClock) {
  const std::string text = output_of({"run", "lessons/tile-f32", "--param", "K=4096"});
  std::smatch row;
  ASSERT_TRUE(std::regex_search(
      text, row, std::regex(R"(([\d.]+) µs, ([\d,]+) cycles at ([\d,]+) MHz \(1,7\d\d in)")));
  const auto number = [&](int group) {
    return std::stod(std::regex_replace(row.str(group), std::regex(","), ""));
  };
  EXPECT_NEAR(number(2) / number(3) / number(1), 1, 0.005);
}

TEST_F(Teaching, ListNamesEachLessonAsRunTakesIt) {
  EXPECT_THAT(output_of({"list"}), ContainsRegex("\nlessons/transpose +A transpose through"));
  const Json lessons = Json::parse(output_of({"list", "--json", "-"}))["lessons"];
  const auto is_workload = [](const auto& file) { return file.path().extension() == ".yaml"; };
  EXPECT_EQ(std::ssize(lessons),
            std::ranges::count_if(std::filesystem::directory_iterator(source("kernels/lessons")),
                                  is_workload));
  EXPECT_GT(report_of({lessons[0]["name"]})["cycles"], 0);
}

}  // namespace
}  // namespace hgemmsim
