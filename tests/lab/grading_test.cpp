#include "sim/base/csv.hpp"
#include "tests/lab/lab_test.hpp"

namespace hgemmsim {
namespace {

class Grading : public Cli {
 protected:
  void submit(const std::string& file, const std::string& student, const std::string& attempts) {
    create_directories(path("class/" + file).parent_path());
    write_file(path("class/" + file), Json{{"format", "hgemmsim submission"},
                                           {"format_version", 1},
                                           {"student", student},
                                           {"attempts", Json::parse(attempts)}}
                                          .dump());
  }

  std::vector<Words> grades(const Words& more = {"--challenge", "transpose", "--challenge",
                                                 "roofline"}) {
    output_of(Words{"grade", "class", "-o", "class/grades.csv"} + more);
    std::vector<Words> rows;
    for (const CsvRecord& record : read_csv(read_file(path("class/grades.csv"))))
      rows.push_back(record.cells);
    return rows;
  }

  std::string note_on(const std::string& transpose) {
    submit("a.json", "", R"({"transpose": )" + transpose + "}");
    const Words row = grades().at(1);
    EXPECT_EQ(row[4], "0");
    return row.back();
  }
};

TEST_F(Grading, RunsEachAnswerAgainAndKeepsNamesAsText) {
  submit("b/answers.json", "=1+1, \"Bo\"",
         R"({"transpose": {"input": "lessons/transpose", "params": {"PITCH": "33"}}})");
  write_file(path("class/c.pdf"), "%PDF");
  write_file(path("class/.DS_Store"), "x");
  submit(".git/HEAD", "", "{}");
  output_of({"challenge", "transpose", "--param", "SWIZZLE=31", "--save", "class/a.json",
             "--student", "Zoë"});
  output_of({"challenge", "roofline", "--set", "clocks.dram=2x", "--save", "class/a.json"});
  grades();
  EXPECT_THAT(grades(),
              testing::ElementsAre(
                  Words{"file", "student", "solved", "of", "transpose", "roofline", "notes"},
                  Words{"a.json", "Zoë", "2", "2", "1", "1", ""},
                  testing::ElementsAre("b/answers.json", "'=1+1, \"Bo\"", "0", "2", "0", "",
                                       HasSubstr("at most 4,096 (4,224)")),
                  testing::ElementsAre("c.pdf", "", "0", "2", "", "",
                                       HasSubstr("c.pdf: parse error at line 1"))));
}

TEST_F(Grading, AcceptsNoShortCut) {
  const std::string start = R"({"input": "lessons/transpose", )";
  EXPECT_THAT(note_on(start + R"("params": {"N": "32"}})"), HasSubstr("N may not be changed"));
  EXPECT_THAT(note_on(start + R"("params": {"n": "32"}})"), HasSubstr("n may not be changed"));
  EXPECT_THAT(note_on(start + R"("set": {"shared.banks": "64"}})"),
              HasSubstr("shared.banks may not"));
  EXPECT_THAT(note_on(start + R"("launch": "grid: [1]"})"), HasSubstr("the launch may not"));
  EXPECT_THAT(note_on(R"({"input": "lessons/copy"})"), HasSubstr("the input may not"));
  EXPECT_THAT(note_on("3"), HasSubstr("A readable answer"));
  const std::string ptx = output_of({"challenge", "transpose", "--print-code"});
  const auto with_first = [&](const std::string& statement) {
    return start + R"("code": )" +
           Json(std::string(ptx).insert(ptx.find("ld.param"), statement)).dump() + "}";
  };
  EXPECT_THAT(note_on(with_first("ret;")), HasSubstr("the buffer 'output' differs"));
  EXPECT_THAT(note_on(with_first("again: bra again;")), HasSubstr("Run to the end"));
  EXPECT_THAT(
      hgemmsim({"challenge", "roofline", "--set", "clocks.dram=2x", "--set", "tensor.units=4"})
          .output,
      HasSubstr("only 1 change may be made"));
}

TEST_F(Grading, TakesATeachersOwnChallenge) {
  write_file(path("halves.yaml"),
             "title: T\nstart: {input: lessons/if-else, params: {BLOCKS: 1}}\n"
             "may_change: BIT\nat_least: {active_lanes: 32}\n");
  submit("a.json", "A", R"({"halves": {"input": "lessons/if-else", "params": {"BIT": "6"}}})");
  EXPECT_EQ(grades({"--challenge", "halves.yaml"}).at(1),
            (Words{"a.json", "A", "1", "1", "1", ""}));
  write_file(path("bad.yaml"),
             "title: T\nstart: {input: naive}\nmay_change: K\nat_most: {cykles: 3}\n");
  expect_refusal(2, {"challenge", "bad.yaml"}, {"bad.yaml:4", "did you mean 'cycles'"});
}

TEST_F(Grading, CountsStaticSharedMemoryToo) {
  std::string ptx = output_of({"challenge", "transpose", "--print-code"});
  ptx.erase(ptx.find(".extern "), std::size(".extern"));
  ptx.replace(ptx.find("tile[]"), std::size("tile[]") - 1, "tile[4224]");
  write_file(path("static.ptx"), ptx);
  EXPECT_THAT(hgemmsim({"challenge", "transpose", "--code", "static.ptx"}).output,
              HasSubstr("at most 4,096. Found: 8,320"));
}

TEST_F(Grading, AValueLeftAsItWasIsNoChange) {
  output_of({"challenge", "roofline", "--set", "clocks.dram=2x", "--set", "shared.banks=32"});
  EXPECT_THAT(hgemmsim({"challenge", "tiling", "--param", "TILE=128"}).output,
              HasSubstr("TILE: code is stored only for"));
}

TEST_F(Grading, RefusesAChallengeThatAWrongAnswerWouldPass) {
  const auto expect_refused = [&](const std::string& input, const std::string& rules,
                                  const std::string& cause) {
    write_file(path("c.yaml"),
               "title: T\nat_most: {time_us: 9}\nstart: {input: " + input + "}\n" + rules);
    expect_refusal(2, {"challenge", "c.yaml"}, {"c.yaml:4", cause});
  };
  expect_refused("lessons/transpose", "may_change: [PICH]", "did you mean 'PITCH'");
  expect_refused("lessons/transpose", "may_change: [code]", "needs a kernel and same_output_as");
  expect_refused("lessons/schedules/overlap", "same_output_as: {}\nmay_change: [code]",
                 "only a kernel");
}

TEST_F(Grading, KeepsASolutionWhenALaterAttemptFails) {
  create_directories(path("class"));
  output_of({"challenge", "transpose", "--param", "SWIZZLE=31", "--save", "class/a.json"});
  EXPECT_EQ(hgemmsim({"challenge", "transpose", "--save", "class/a.json"}).status, 1);
  EXPECT_EQ(grades().at(1)[4], "1");
}

TEST_F(Grading, NamesWhatItCouldNotGrade) {
  submit("Zo\xeb.json", "", R"({"transpoze": {}, "races": {}})");
  const Words row = grades().at(1);
  EXPECT_EQ(row.front().find('\xeb'), std::string::npos);
  EXPECT_EQ(row.back(), "transpoze: not graded, since no challenge has this name");
}

TEST_F(Grading, OverwritesNothingThatIsNotItsOwn) {
  submit("a.json", "A", "{}");
  expect_refusal(2, {"grade", "class", "-o", "class/a.json"}, {"would be overwritten"});
  expect_refusal(2, {"grade", "absent"}, {"absent: cannot read the folder"});
  write_file(path("notes.json"), "{}");
  expect_refusal(2, {"challenge", "spills", "--save", "notes.json"}, {"not a submission"});
  EXPECT_EQ(read_file(path("notes.json")), "{}");
}

}  // namespace
}  // namespace hgemmsim
