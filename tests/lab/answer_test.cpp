// What the lab's page can ask of the simulator, and what it cannot.
#include <random>

#include "sim/lab/experiment.hpp"
#include "tests/lab/lab_test.hpp"

namespace hgemmsim {
namespace {

std::string error_of(const std::string& experiment) {
  return ask("run", experiment).value("error", "");
}

/// An experiment with one replacement in a text of its input.
std::string edited(const std::string& experiment, const std::string& key, const std::string& from,
                   const std::string& to) {
  std::string text = ask("describe", experiment)[key]["text"];
  Json json = Json::parse(experiment);
  json[key] = text.replace(text.find(from), from.size(), to);
  return json.dump();
}

TEST_F(Cli, TheLabHasTheCyclesOfRun) {
  const Json answer =
      ask("run", R"({"input": "lessons/gemm", "params": {"STAGES": "2"}, "warm": true,
                                     "set": {"shared.banks": "16"}, "gpu": "h200"})");
  EXPECT_EQ(answer["report"]["cycles"].get<int>(),
            report_of({"lessons/gemm", "--param", "STAGES=2", "--warm", "--set", "shared.banks=16",
                       "--gpu", "h200"})["cycles"]);
}

TEST(Lab, CanRunThePtxThatItOffersForEveryLessonKernel) {
  for (const lab::LabInput& input : lab::lab_inputs()) {
    if (input.kind != lab::InputKind::kernel || !input.name.starts_with("lessons/")) continue;
    Json experiment = {{"input", input.name}, {"isa", "ptx"}};
    const Json description = ask("describe", experiment.dump());
    for (const Json& param : description["params"]) {
      if (param["name"] == "BLOCKS") experiment["params"]["BLOCKS"] = "2";
      if (param["name"] == "N") experiment["params"]["N"] = "256";
    }
    const Json stored = ask("run", experiment.dump())["report"]["counters"];
    experiment["code"] = description["code"]["text"];
    const Json answer = ask("run", experiment.dump());
    ASSERT_FALSE(answer.contains("error")) << input.name << answer;
    EXPECT_EQ(answer["report"]["counters"]["warp_instructions"], stored["warp_instructions"])
        << input.name;
  }
}

TEST(Lab, PlacesErrorsAndRacesOnTheLinesOfEditedText) {
  const std::string textbook = R"({"input": "lessons/textbook", "isa": "as-written"})";
  EXPECT_THAT(error_of(edited(textbook, "code", "add.u32 %x, %x, 10", "adz.u32 %x, %x, 10")),
              HasSubstr(" textbook.ptx:23: adz.u32"));
  EXPECT_THAT(error_of(edited(textbook, "launch", "grid: [1]", "grid: [Q]")),
              testing::StartsWith("textbook.yaml:5: "));
  EXPECT_THAT(error_of(edited(textbook, "code", "bra G;", "bra E;")), HasSubstr("textbook.ptx:2"));
  EXPECT_THAT(error_of(edited(R"({"input": "traces/examples/bank-conflicts.trace"})", "code",
                              "128*lane", "7*lane")),
              testing::StartsWith("bank-conflicts.trace:7: "));
  const Json racy = ask(
      "run", edited(R"({"input": "lessons/transpose", "params": {"N": "32"}, "checks": "races"})",
                    "code", "bar.sync", "// bar.sync"));
  EXPECT_THAT(racy["hazards"][0]["access"]["place"].get<std::string>(),
              testing::StartsWith("transpose.ptx:"));
}

TEST(Lab, TakesAnEditedLaunchWithTheStoredCode) {
  const Json report = ask("run", edited(R"({"input": "lessons/if-else"})", "launch",
                                        "grid: [BLOCKS]", "grid: [3]"))["report"];
  EXPECT_EQ(report["isa"], "sass");
  EXPECT_EQ(report["launch"]["grid"][0], 3);
}

TEST(Lab, RefusesFilesAndWhatIsOverItsLimits) {
  EXPECT_THAT(error_of(R"({"input": "kernels/naive.yaml"})"), HasSubstr("input: there is no"));
  EXPECT_THAT(error_of(R"({"input": "naive", "gpu": "configs/h100.yaml"})"),
              HasSubstr("gpu: there is no"));
  EXPECT_THAT(error_of(R"({"input": "naive", "flags": []})"), HasSubstr("no key 'flags'"));
  EXPECT_THAT(error_of(R"({"input": "naive", "limit": -1})"), HasSubstr("at least 1"));
  EXPECT_THAT(error_of(R"({"input": "lessons/spills", "params": {"REGISTERS": "33"}})"),
              HasSubstr("code is stored only for"));
  EXPECT_THAT(
      error_of(Json{{"input", "naive"}, {"code", std::string(lab::kMaxTextBytes + 1, ' ')}}.dump()),
      HasSubstr("over the limit of 1.00 MiB"));
  EXPECT_THAT(lab::answer(std::string(100'000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(lab::answer("{\n\"ask\": }"), HasSubstr("line 2"));
}

TEST(Lab, AnswersEveryDamagedRequest) {
  const Json values = Json::parse(
      R"([null, true, -1, 0.5, 1e30, "", "x", "0", "-4", "99999999999", [], {}, {"a": 1}])");
  const Json requests = Json::parse(R"([
      {"ask": "run", "experiment": {"input": "access", "params": {"address": "lane * 8", "bytes": "8", "lanes": "1", "ldmatrix": "0", "swizzle": "0"}}},
      {"ask": "run", "experiment": {"input": "occupancy", "params": {"block-threads": "64", "registers": "8", "shared": "0"}, "gpu": "t4"}},
      {"ask": "run", "experiment": {"input": "lessons/schedules/small-kernels", "params": {"KERNELS": "2"}, "code": "", "warm": false}},
      {"ask": "paths", "block": 0, "warp": 0, "experiment": {"input": "lessons/textbook", "isa": "ptx", "limit": 99, "launch": ""}},
      {"ask": "matrices", "operation": 0, "experiment": {"input": "lessons/tile-f16", "set": {"tensor.products_per_sum": "3"}}},
      {"ask": "check", "challenge": "divergence", "experiment": {"input": "lessons/textbook", "code": "", "cuda": "", "checks": "none"}}])");
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    Json flat = requests[round % requests.size()].flatten();
    const Json::json_pointer place(std::next(flat.begin(), random() % flat.size()).key());
    Json request = requests[round % requests.size()];
    request[random() % 4 == 0 ? place.parent_pointer() : place] = values[random() % values.size()];
    EXPECT_TRUE(Json::parse(lab::answer(request.dump())).is_object()) << request;
  }
}

TEST(Lab, RoundsAsAnH100DoesInEachDirectedMode) {
  const std::filesystem::path data = std::filesystem::path(__FILE__).parent_path() / "data";
  const Json experiment = {{"input", "lessons/textbook"},
                           {"checks", "values"},
                           {"code", read_text_file(data / "rounding.ptx")},
                           {"launch", read_text_file(data / "rounding.yaml")}};
  const Json outputs = ask("run", experiment.dump())["outputs"];
  const Json recorded = Json::parse(read_text_file(data / "rounding-h100.json"));
  EXPECT_EQ(outputs["singles"], recorded["singles"]);
  EXPECT_EQ(outputs["doubles"], recorded["doubles"]);
}

}  // namespace
}  // namespace hgemmsim
