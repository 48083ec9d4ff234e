// Kernels and streams that wait for the host.
#include "sim/base/platform/coroutine.hpp"
#include "sim/cuda/work.hpp"
#include "tests/cuda/whole_program.hpp"

namespace hgemmsim {
namespace {

class HostFlags : public WholeProgram {
 protected:
  Outcome run_case(const std::string& name, const Words& options = {}) const {
    return exec(Words{"--gpu", "t4", "--json", "all.json"} + options +
                Words{source("tests/cuda/programs/host_flags.cu"), name});
  }
};

TEST_F(HostFlags, EveryWayToSetAFlagEndsTheWait) {
  const std::map<std::string, std::string> outputs = {
      {"atomic", "cudaSuccess 0\n"},
      {"conversation", "1 4 9 16 25 cudaSuccess 0\n"},
      {"registered", "1 4 9 16 25 cudaSuccess 0\n"},
      {"managed", "cudaSuccess 0\n"},
      {"thread", "cudaSuccess 7\n"},
      {"thread-with-call", "cudaSuccess 7\n"},
      {"pageable", "cudaSuccess 5\n"},
      {"function", "cudaSuccess 7\n"},
      {"kernel", "cudaSuccess 7\n"},
      {"copy", "cudaSuccess 0\n"},
      {"graph", "cudaSuccess 14\n"},
      {"free", "cudaSuccess 1\n"},
      {"finite", "cudaSuccess 500\n"},
      {"value", "cudaErrorNotReady cudaSuccess 7\n"}};
  for (const auto& [name, output] : outputs) {
    const Outcome outcome = run_case(name);
    EXPECT_EQ(outcome.output, output) << name;
    EXPECT_THAT(outcome.errors, testing::Not(testing::ContainsRegex("warning|error"))) << name;
  }
  for (const Words& options : {Words{"--fast"},
                               {"--timing-only"},
                               {"--fast", "--timing-only"},
                               {"--isa", "ptx"},
                               {"--reports", "r"}})
    EXPECT_EQ(run_case("conversation", options).output, outputs.at("conversation")) << options[0];
}

TEST_F(HostFlags, ALatchKeepsTheHostsTimeOutOfEventsAndRepeats) {
  const Words slow_host = {"--set", "host.call_time=20000"};
  const Outcome outcome = run_case("latch", slow_host + Words{"--threads", "1"});
  std::istringstream text(outcome.output);
  std::string state;
  double plain = 0;
  double latched = 0;
  text >> plain >> state >> latched;
  EXPECT_EQ(state, "cudaErrorNotReady");
  EXPECT_GE(plain, 10 * 20);
  EXPECT_GT(latched, 10);
  EXPECT_LT(latched, plain / 3);
  EXPECT_THAT(outcome.output, testing::EndsWith("cudaSuccess 30\n"));
  const std::string summary = read_file(path("all.json"));
  run_case("latch", slow_host + Words{"--threads", "2"});
  EXPECT_EQ(read_file(path("all.json")), summary);
}

TEST_F(HostFlags, AWaitThatNothingEndsIsAHang) {
  for (const std::string name : {"hang", "exit"}) {
    const Outcome outcome = run_case(name, {"--max-warp-instructions", "20000"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, name == "hang" ? "cudaErrorLaunchTimeout -1\n" : "");
    EXPECT_THAT(outcome.errors, testing::HasSubstr("launch 1: hold seems to loop for ever"));
  }
  const Outcome outcome = run_case("value-hang");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("waits for a value at byte 0 of allocation_1"));
}

TEST(ValueWaits, CompareAsTheDriverDocuments) {
  using Operation = cuda::ValueWork::Operation;
  const auto passes = [](Operation test, std::uint64_t word, std::uint64_t value, int bytes = 4) {
    return cuda::ValueWork{test, 0, value, bytes}.lets_pass(word);
  };
  EXPECT_TRUE(passes(Operation::at_least, 1, 0xffffffff)) << "the counter has wrapped";
  EXPECT_FALSE(passes(Operation::at_least, 1, 0xffffffff, 8));
  EXPECT_FALSE(passes(Operation::equal, 6, 5));
  EXPECT_TRUE(passes(Operation::any_bit, 6, 3));
  EXPECT_FALSE(passes(Operation::any_bit, 4, 3));
  EXPECT_FALSE(passes(Operation::any_bit_in_neither, 0xffff0000, 0xffff));
  EXPECT_TRUE(passes(Operation::any_bit_in_neither, 0xffff0000, 0xffff, 8));
}

TEST(Coroutine, TakesTurnsPassesExceptionsAndUnwinds) {
  std::string steps;
  {
    Coroutine coroutine([&] {
      const std::shared_ptr<void> on_unwind(nullptr,
                                            [&](void* /*nothing*/) { steps += "unwound"; });
      for (;; coroutine.suspend()) steps += "inside ";
    });
    for (int i = 0; i < 2; ++i) steps += coroutine.resume() ? "ended " : "outside ";
  }
  EXPECT_EQ(steps, "inside outside inside outside unwound");
  Coroutine failing([] { throw InputError("failure"); });
  EXPECT_THROW(failing.resume(), InputError);
  EXPECT_TRUE(failing.resume());
}

}  // namespace
}  // namespace hgemmsim
