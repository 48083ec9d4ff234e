#include "sim/workload/stored_listing.hpp"
#include "tests/lab/lab_test.hpp"

namespace hgemmsim {
namespace {

class Schedules : public Cli {
 protected:
  Json run(const Words& arguments) {
    return Json::parse(output_of(Words{"streams", "--json", "-"} + arguments));
  }
  Words file(const std::string& text) {
    write_file(path("s.yaml"), text);
    return {"s.yaml"};
  }
};

TEST_F(Schedules, GiveACopyTheHostsCallItsLatencyAndItsBytes) {
  const Json one = run(file("steps: [{copy: to_device, bytes: 3750000}]"));
  EXPECT_NEAR(one["time_us"], 2.5 + 2.5 + 100 + 4, 1e-6);
  const Json ordered =
      run(file("steps:\n- {copy: to_device, bytes: 3750000}\n"
               "- {copy: from_device, bytes: 8, stream: 1}\n"
               "- {copy: from_device, bytes: 8, stream: 2, after: [0]}\n"))["tasks"];
  EXPECT_LT(ordered[1]["end_us"], ordered[0]["end_us"]);
  EXPECT_GE(ordered[2]["start_us"], ordered[0]["end_us"]);
}

TEST_F(Schedules, TakeTheTimeOfTheSameProgramUnderExec) {
  if (!installed_toolkit()) GTEST_SKIP() << "it compiles a program";
  const auto expect_same = [&](const Words& schedule, const Words& arguments) {
    const Outcome program = start(Words{"hgemmsim", "exec", "--quiet", "--host-clock", "simulated",
                                        source("tests/lab/data/overlap.cu"), "--"} +
                                  arguments);
    const double time = std::stod(program.output);
    EXPECT_NEAR(run(schedule)["time_us"], time, 0.01 * time);
  };
  expect_same({"lessons/schedules/overlap", "--param", "STREAMS=3"}, {"1", "3"});
  expect_same({"lessons/schedules/small-kernels", "--param", "GRAPH=1", "--warm"}, {"3", "0", "1"});
}

TEST_F(Schedules, AreRefusedWithTheLineAndTheCause) {
  const auto expect_error = [&](const std::string& text, const Words& phrases) {
    expect_refusal(2, Words{"streams"} + file(text), phrases);
  };
  expect_error("steps:\n- {copy: up, bytes: 4}\n", {"s.yaml:2", "to_device"});
  expect_error("steps:\n- {kernel: naive, bytes: 4}\n", {"s.yaml:2", "bytes"});
  expect_error("steps:\n- {kernel: lessons/copy, params: {N: 3}}\n", {"s.yaml:2", "N % THREADS"});
  expect_error("repeat: 4096\nsteps: [{copy: to_device, bytes: 1}, {copy: to_device, bytes: 1}]\n",
               {"at most 4,096 steps"});
  expect_error("steps: []\n", {"no steps"});
  expect_refusal(2, {"streams", "lessons/schedules/overlab"}, {"did you mean"});
}

TEST_F(Cli, TheLessonsKernelsHaveTheBitsAndNearlyTheCyclesOfAnH100) {
  const std::string text =
      output_of({"validate", "--measurements", "h100-lessons", "--max-error", "25"});
  EXPECT_THAT(text, HasSubstr("49 of 49 cases have the GPU's"));
}

}  // namespace
}  // namespace hgemmsim
