// The warnings of `hgemmsim exec` for programs that rely on what a GPU does not promise.
#include <algorithm>
#include <csignal>

#include "tests/cuda/scripted_test.hpp"

namespace hgemmsim {
namespace {

class ProgramHazards : public Scripted {
 protected:
  /// Expects one warning, and none with --no-checks. Both runs must print the same.
  void expect_warning(const Words& steps, const std::string& phrase) const {
    SCOPED_TRACE(testing::PrintToString(steps));
    const Outcome checked = hgemmsim(command(steps, {"-q"}));
    EXPECT_EQ(checked.status, 0);
    EXPECT_THAT(checked.errors, testing::HasSubstr(phrase));
    EXPECT_EQ(std::ranges::count(checked.errors, '\n'), 1) << checked.errors;
    const Outcome unchecked = hgemmsim(command(steps, {"-q", "--no-checks"}));
    EXPECT_EQ(unchecked.errors, "");
    EXPECT_EQ(unchecked.output, checked.output);
  }
  void expect_silence(const Words& steps) const {
    SCOPED_TRACE(testing::PrintToString(steps));
    const Outcome outcome = hgemmsim(command(steps, {"-q"}));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.errors, "");
  }
};

TEST_F(ProgramHazards, AResultThatIsNotAwaitedGetsAWarning) {
  const std::string copy = "before it has waited for the asynchronous copy that writes it";
  expect_warning({"out 4", "read", "query", "out 4", "read"}, "the host uses allocation_4 " + copy);
  expect_warning({"out 1000000", "at 500000", "write 1"}, copy);
  expect_warning({"out 4000000", "query", "read"}, copy);
  expect_warning({"stream 1", "out 4", "stream 2", "launch set 1", "sync", "read"}, copy);
  expect_warning({"event", "out 4", "reach", "read"}, copy);
  expect_warning({"stream 1", "out 4", "stream 2", "callback"}, copy);
  expect_warning({"stream 1", "record", "out 4", "finish", "replay", "read"}, copy);
  expect_warning({"register", "out 100000", "read"}, copy);
  expect_warning({"out 4", "at 8", "read", "event", "at 0", "read"}, copy);
  expect_warning({"fill 3", "read"}, "the asynchronous fill");
  expect_warning({"mapped", "launch set 256", "read"}, "kernel set that writes it");
  expect_warning({"managed", "launch set 1", "read"}, "kernel set that writes it");
}

TEST_F(ProgramHazards, OverwritingTheSourceOfACopyGetsAWarning) {
  const std::string warning = "the host overwrites allocation_4 before";
  expect_warning({"in 4", "write 1"}, warning);
  expect_warning({"in 1000000", "at 8192", "read", "write 1"}, warning);
  expect_silence({"in 4", "read", "sync", "write 1"});
  expect_silence({"in 4", "at 4", "write 1"});
  expect_silence({"in 4", "at 4", "out 4", "at 0", "read"});
}

TEST_F(ProgramHazards, EveryKindOfWaitCounts) {
  for (const Words& wait : std::vector<Words>{{"wait"},
                                              {"sync"},
                                              {"event", "launch spin 9000", "reach"},
                                              {"event", "stream 2", "await", "sync"},
                                              {"stream 0", "sync"},
                                              {"callback"},
                                              {"show"},
                                              {"pageable 4"},
                                              Words(40, "query")}) {
    expect_silence(Words{"stream 1", "out 4", "at 64", "in 4", "at 0"} + wait +
                   Words{"read", "at 64", "write 1"});
  }
  expect_silence({"stream 1", "record", "out 4", "callback", "finish", "read", "replay", "sync"});
  expect_silence({"mapped", "launch set 1", "at 4", "write 2", "sync", "at 0", "read"});
  // Double buffering: each half is used while the other is in flight.
  expect_silence({"out 6000", "event", "at 6000", "out 6000", "reach", "at 5996", "read"});
}

TEST_F(ProgramHazards, SystemCallsWorkOnAndBesideWatchedMemory) {
  EXPECT_EQ(printed_by({"at 6000", "out 20000", "at 0", "load 6000"}), "6000\n");
  // LD_PRELOAD stands for linking to the driver.
  const auto linked = [&](const Words& steps) {
    return hgemmsim(Words{"exec", "-q", "--", "env", "LD_PRELOAD=libcuda.so.1", SCRIPTED_PROGRAM,
                          source("tests/cuda/programs/kernels.ptx")} +
                    steps);
  };
  const Outcome early = linked({"out 20000", "save 20000", "sync", "in 8", "load 8"});
  EXPECT_EQ(early.output, "20000\n8\n");
  EXPECT_THAT(early.errors, testing::ContainsRegex("the host uses.*the host overwrites"));
  const Outcome beside = linked({"out 8", "at 8", "load 8"});
  EXPECT_EQ(beside.output + beside.errors, "8\n");
}

TEST_F(ProgramHazards, ARealSegmentationFaultStillEndsTheProgram) {
  EXPECT_EQ(hgemmsim(command({"out 4", "segfault"})).status, 128 + SIGSEGV);
}

TEST_F(ProgramHazards, CopyingMemoryThatNothingWroteGetsAWarning) {
  const std::string unwritten = "a copy reads device memory that was never written, first at byte ";
  expect_warning({"shrink 64", "show", "show"}, unwritten + "0 of allocation_5");
  expect_warning({"pooled 64", "show"}, unwritten + "0");
  expect_warning({"shrink 64", "put 1", "carry 64", "out 64"}, unwritten + "8 of allocation_3");
  expect_warning(
      {"stream 1", "record", "pooled 64", "carry 64", "free", "out 8", "finish", "replay"},
      unwritten + "0");
  expect_silence({"shrink 64", "put 1", "show", "carry 64", "out 8"});
  expect_silence({"shrink 64", "carry 64", "in 64", "out 64"});
  expect_silence({"shrink 64", "launch set 0", "show"});
  expect_silence({"shrink 16", "dot 1", "at 8", "dot 4", "carry 16", "out 16"});
}

TEST_F(ProgramHazards, AKernelThatDependsOnFreshMemoryGetsAWarning) {
  expect_warning({"shrink 64", "launch add 1", "show"}, "launch 1 (add): ");
  expect_warning({"pooled 64", "launch add 1", "free", "pooled 64", "launch add 1"},
                 "Device memory is read before it is written");
  expect_silence({"shrink 64", "put 1", "launch add 1", "show"});
  expect_silence({"shrink 64", "launch set 1", "launch add 1", "show"});
}

TEST_F(ProgramHazards, ARepeatedLaunchStillWritesFreshMemory) {
  const Words turn = {"pooled 64", "launch set 0", "show", "free"};
  expect_silence(turn + turn + turn + turn);
}

}  // namespace
}  // namespace hgemmsim
