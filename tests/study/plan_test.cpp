#include "tools/study/plan.hpp"
#include "sim/base/csv.hpp"

#include <fmt/format.h>

#include <set>

#include "tests/expect_error.hpp"
#include "tests/study/small_gpu.hpp"
#include "tools/study/energy_check.hpp"
#include "tools/study/sweep_table.hpp"

namespace hgemmsim::study {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Words labels_of(const Axis& axis) {
  Words labels;
  for (const Level& level : axis.levels) labels.push_back(level.label);
  return labels;
}

Words commands_of(const Plan& plan) {
  Words commands;
  for (const PlannedPoint& planned : plan.points) commands.push_back(planned.point.command());
  return commands;
}

Study study_of(const Words& axes) {
  Study study;
  for (const std::string& text : axes) study.vary(parse_axis(text, "--vary"));
  return study;
}

class StudyFiles : public testing::Test {
 protected:
  std::string save(const std::string& name, const std::string& text) const {
    write_file(folder.path() / name, text);
    return folder.path() / name;
  }

  ScratchFolder folder;
};

TEST(Axis, TakesListsRangesAndUnits) {
  const auto values = [](const char* text) { return labels_of(parse_axis(text, "--vary")); };
  EXPECT_THAT(values("S=1..3, 7"), ElementsAre("1", "2", "3", "7"));
  EXPECT_THAT(values("l2.size=8..40*2MiB"), ElementsAre("8MiB", "16MiB", "32MiB"));
  EXPECT_THAT(values("clocks.sm=0.7..1+0.1x"), ElementsAre("0.7x", "0.8x", "0.9x", "1x"));
  EXPECT_THAT(values("mnk=64..128*2,1X2x3"), ElementsAre("64x64x64", "128x128x128", "1x2x3"));
  EXPECT_THAT(values("shared.carve_outs=[0, 8KiB],[0]"), ElementsAre("[0, 8KiB]", "[0]"));
  EXPECT_THAT(values("gpu=../mine.yaml"), ElementsAre("../mine.yaml"));
  for (const char* bad :
       {"S=4..1", "S=1..4*1", "S=1..1000000000", "S=1,,2", "S", "=1", "caches=hot"})
    EXPECT_THROW(values(bad), InputError) << bad;
}

TEST(Plan, IsTheGridWithTheLastAxisFastest) {
  EXPECT_THAT(
      commands_of(
          make_plan(study_of({"kernel=wgmma,naive", "beta=0.0,1.0", "l2.size+l1.size=2x"}))),
      ElementsAre("hgemmsim run wgmma --gpu h100 --set l2.size=2x --set l1.size=2x --timing-only",
                  HasSubstr("naive --param beta=0.0"), HasSubstr("naive --param beta=1.0")));
}

TEST(Plan, RefusesWhatDoesNotExistBeforeAnyRun) {
  const auto error = [](const Words& axes) {
    return message_of([&] { make_plan(study_of(axes)); });
  };
  EXPECT_THAT(error({"kernel=wmma", "shared.bank=1"}), HasSubstr("did you mean 'shared.banks'?"));
  EXPECT_THAT(error({"kernel=wmma", "STAGES=1"}), HasSubstr("'STAGES' is no parameter"));
  EXPECT_THAT(error({"kernel=wmmma"}), HasSubstr("did you mean 'wmma'?"));
  EXPECT_THAT(error({"kernel=wmma", "gpu=h1000"}), HasSubstr("did you mean 'h100'?"));
  EXPECT_THAT(error({"sm.count=1"}), HasSubstr("needs a kernel"));
  EXPECT_THAT(error({"kernel=wmma", "M=1", "M+N=2"}), HasSubstr("M is also varied by M"));
  EXPECT_THAT(error({"kernel=wmma", "M=1..999", "N=1..999"}), HasSubstr("998,001 points"));
}

TEST(Plan, ASampleIsDistinctEvenAndTheSameForASeed) {
  Study study = study_of({"kernel=wmma", "sm.count=1..2", "M=1..9999", "N=1..9999", "K=1..9999"});
  study.sample = 400;
  const Words drawn = commands_of(make_plan(study));
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 400);
  EXPECT_NEAR(std::ranges::count_if(drawn, testing::Matches(HasSubstr("sm.count=1"))), 200, 40);
  EXPECT_EQ(commands_of(make_plan(study)), drawn);
  study.seed = 2;
  EXPECT_NE(commands_of(make_plan(study)), drawn);
}

TEST_F(StudyFiles, AnIdFollowsTheFilesThatDecideTheResult) {
  save("k.cu", "#include \"k.h\"\n");
  const Study study = study_of({"kernel=" + save("k.yaml", "{source: k.cu, grid: 1, block: 1}"),
                                "gpu=" + save("g.yaml", "extends: h100")});
  std::set<std::string> ids = {make_plan(study).points[0].id, make_plan(study).points[0].id};
  for (const auto& [file, text] : {std::pair{"k.h", "int a;"},
                                   {"g.yaml", "{extends: h100, sm.count: 9}"},
                                   {"k.yaml", "{source: k.cu, grid: 2, block: 1}"}}) {
    save(file, text);
    ids.insert(make_plan(study).points[0].id);
  }
  EXPECT_EQ(ids.size(), 4);
}

TEST_F(StudyFiles, AStudyNamesFilesFromItsOwnFolder) {
  save("shapes.csv", "M,N,K\n16,32,48\n");
  save("it's mine.yaml", "extends: a100");
  const Plan plan = make_plan(read_study(save("s.yaml", R"(
Kernels: wmma-staged
shapes: shapes.csv
gpus: [it's mine.yaml]
set: {l2: {ways: 8}}
warm: yes
vary:
  design: [{}, {name: wide, shared.banks: 64, beta: 1.0}]
  flags: [[-DA=1, -DB]]
)")));
  const std::string start = "hgemmsim run wmma-staged --mnk 16x32x48";
  const std::string middle =
      fmt::format("--flag -DA=1 --flag -DB --gpu '{}/it'\\''s mine.yaml' --set l2.ways=8",
                  folder.path().string());
  EXPECT_THAT(
      commands_of(plan),
      ElementsAre(fmt::format("{} {} --warm --timing-only", start, middle),
                  fmt::format("{} --param beta=1.0 {} --set shared.banks=64 --warm --timing-only",
                              start, middle)));
  EXPECT_EQ(plan.points[1].labels[3], "wide");
}

TEST_F(StudyFiles, MistakesInAStudyNameTheirLine) {
  for (const auto& [text, message] :
       {std::pair{"shape: 1x2x3", ":2: unknown key 'shape'; did you mean 'shapes'?"},
        {"shapes: [64, 32, 16]", ":2: write a shape as MxNxK"},
        {"vary: {sm.count: []}", ":2: sm.count has no values"},
        {"vary: {kernel: [naive]}", ":2: kernel is varied twice"},
        {"vary: {sm: {cuont: [1]}}", ":2: unknown key 'sm.cuont'"},
        {"sample: -1", ":2: sample is '-1'"},
        {"version: 2", ":2: this program reads studies of version 1"}}) {
    const std::string file = save("s.yaml", fmt::format("kernels: wmma\n{}", text));
    EXPECT_THAT(message_of([&] { make_plan(read_study(file)); }), HasSubstr(message));
  }
}

TEST(StudyExamples, AllPlan) {
  for (const auto& entry :
       std::filesystem::directory_iterator(data_folder() / "configs/what-if/studies")) {
    if (entry.path().extension() != ".yaml") continue;
    const Plan plan = make_plan(read_study(entry.path()));
    EXPECT_GE(SweepTable(plan).plan().points.size(), 10) << entry.path();
  }
}

TEST_F(StudyFiles, AShapeListFollowsTheOrderThatItStates) {
  for (const char* text :
       {"dim_m,dim_k,dim_n\n16,32,64", "sizeK;sizeN;sizeM\n32;64;16", "Mdim,Kdim,Ndim\n16,32,64",
        "M (rows),K (inner),N (columns),note\n16,32,64,x", "#M,K,N\n16,32,64", "# M,K,N\n16,32,64",
        "# m k n\n16 32 64", "Sizes as N x M x K\n64,16,32", "MxKxN\n16x32x64",
        "id,shape (MxKxN)\n7,16x32x64", "# knm\n32x64x16", "# dim_m, dim_k, dim_n\n16,32,64",
        "My GEMM shapes\n16 64 32", "# C[M,N] = A[M,K] B[K,N]\n16,64,32",
        "# B is K x N, with a small M\n16,64,32", "tile_m,M,K,N\n8,16,32,64"}) {
    EXPECT_THAT(labels_of(read_shape_list(save("s.csv", text))), ElementsAre("16x64x32")) << text;
  }
  for (const auto& [text, message] :
       {std::pair{"rows,inner,cols\n16,32,64", ":1: the heading 'rows, inner, cols' does not say"},
        {"rows inner cols\n16 32 64", ":1: the heading"},
        {"Shapes\nM,depth,N\n16,32,64", ":2: the heading"},
        {"# M,K,N\n# M,N,K\n16,32,64", ":2: an earlier line"},
        {"tile_m,dim_m,dim_k,dim_n\n8,16,32,64", "needs columns headed M, N and K"}}) {
    const std::string file = save("s.csv", text);
    EXPECT_THAT(message_of([&] { read_shape_list(file); }), HasSubstr(message)) << text;
  }
}

TEST_F(StudyFiles, AShapeListIsReadHoweverItWasSaved) {
  for (const char* text :
       {"M,N,K\n1024,32,48\n7,8,9", "\xEF\xBB\xBFm;n;k\r\n1024;32;48\r\n;;\r\n7;8;9;\r\n",
        "Shapes, 2026\n\nK\tM\tN\tnote\n48\t1_024\t32\t\"a\nb\"\n# old\n9\t7\t8",
        "\"M\",\"N\",\"K\"\n\"1,024\",32.0, 48\nM,N,K\n7,8,9", "My shapes\n1024 32  48\n7 8 9",
        "1024x32x48\n7X8X9", "m,n,k,use\n1.024E+03,32,48\n7,8,9\n1031,40,57,Total",
        "shape\n1024x32x48\n7x8x9", "M;N;K\n1 024;32,00;48\n7;8;9"}) {
    EXPECT_THAT(labels_of(read_shape_list(save("s.csv", text))), ElementsAre("1024x32x48", "7x8x9"))
        << text;
  }
  EXPECT_THAT(labels_of(read_shape_list(save("s.csv", "name,m,n,k\nqkv,1,2,3"))),
              ElementsAre("qkv"));
  for (const auto& [text, message] : {std::pair{"M;N;K\n1.024;2;3", ":2: M is '1.024'"},
                                      {"M,N,K\n1,024,2,3", ":2: it has 4 cells"},
                                      {"M,N,K\n1,2,3\n4,5", ":3: K is ''"},
                                      {"1,2\n4,5,6", ":1: K is ''"},
                                      {"32x32\n64x64x64", ":1: "},
                                      {"3z,32,32\n4,5,6", ":1: M is '3z'"},
                                      {"qkv,32,32,32\n4,5,6", ":1: it has 4 cells"},
                                      {"M,N,K\n", "it lists no shape"},
                                      {"a,b\n1,2", "needs columns headed M, N and K"}}) {
    const std::string file = save("s.csv", text);
    EXPECT_THAT(message_of([&] { read_shape_list(file); }), HasSubstr(message));
  }
}

TEST(SweepRows, AreRankedWithinTheirProblem) {
  Study study = study_of({"shape=16,32", "sm.count=1..3", "kernel=naive,tiled"});
  study.cost = "10 * sm.count + l2.size / 1048576 / 50";
  const Plan plan = make_plan(study);
  std::vector<Result> results;
  for (const double time : {8, 6, 7, 9, 3, 0, 80, 90, 80, 70, 70, 75}) {
    results.push_back({.report = fmt::format(R"({{"time_us": {}}})", time)});
    if (time == 0) results.back() = {Status::faulted, "=1+1"};
  }
  SweepTable table(plan);
  table.fill(results);
  std::string best;
  std::string front;
  for (const Row& row : table.rows()) {
    best += row.best ? '+' : '.';
    front += row.pareto ? '+' : '.';
  }
  EXPECT_EQ(best, ".++.+.+..++.");
  EXPECT_EQ(front, ".+..+.+..+..");
  EXPECT_EQ(table.rows()[9].speedup, 80.0 / 70);
  EXPECT_EQ(table.cell(table.rows()[2], "cost").number, 21);
  EXPECT_THAT(table.csv(), HasSubstr(",'=1+1,hgemmsim run tiled"));
}

TEST(SweepRows, CellsThatLookLikeFormulasStayText) {
  for (const char* formula : {"=A1", "+A1", "-DX=1", "@SUM(A1)", " =A1"})
    EXPECT_EQ(csv_cell(formula), std::string("'") + formula);
  EXPECT_EQ(csv_cell("-1.5"), "-1.5");
  EXPECT_EQ(csv_cell("a;=b \"c\""), "\"a;=b \"\"c\"\"\"");
}

TEST(EnergyFit, RecoversTheCoefficientsThatMadeTheReadings) {
  const EnergyConfig truth{.idle_watts = 100, .instruction = 30, .wavefront = 0, .dram_byte = 7};
  std::vector<PowerCase> cases;
  for (int i = 1; i <= 6; ++i) {
    PowerCase next{"",
                   std::to_string(i),
                   {.launch_us = 10},
                   10,
                   {{"", &EnergyConfig::idle_watts, 10},
                    {"", &EnergyConfig::instruction, 20.0 * i},
                    {"", &EnergyConfig::wavefront, 5.0 * i * i},
                    {"", &EnergyConfig::dram_byte, 300.0 / i}}};
    next.measured.watts = next.estimated_uj(truth) / 10;
    cases.push_back(next);
  }
  const EnergyConfig fitted = fit_energy(cases, 100);
  EXPECT_NEAR(fitted.instruction, 30, 0.01);
  EXPECT_NEAR(fitted.wavefront, 0, 0.01);
  EXPECT_NEAR(fitted.dram_byte, 7, 0.01);
  cases[2].measured.watts *= 2;
  EXPECT_NEAR(held_out_errors(cases, 100)[2], -0.5, 0.001);
}

}  // namespace
}  // namespace hgemmsim::study
