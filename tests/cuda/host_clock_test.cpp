// The program's own clocks under `hgemmsim exec`.
#include <map>
#include <sstream>

#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class HostClocks : public Cli {
 protected:
  /// Runs programs/clocks.cpp.
  Outcome run_clocks(const std::string& what, const Words& options) const {
    return hgemmsim(Words{"exec", "-q", "--gpu", source("tests/cli/data/small-gpu.yaml")} +
                    options +
                    Words{"--", CLOCKS_PROGRAM, source("tests/cuda/programs/kernels.ptx"), what});
  }
  std::map<std::string, double> simulated(const std::string& what,
                                          const Words& options = {}) const {
    const Outcome outcome = run_clocks(what, Words{"--host-clock", "simulated"} + options);
    EXPECT_EQ(outcome.errors, "");
    std::map<std::string, double> figures;
    std::istringstream lines(outcome.output);
    for (std::string name; lines >> name;) lines >> figures[name];
    return figures;
  }
};

TEST_F(HostClocks, SimulatedClocksAgreeWithEvents) {
  const auto beyond_events =
      simulated("kernel", {"--set", "host.event_time=0", "--set", "host.wake_latency=30000"});
  ASSERT_EQ(beyond_events.size(), 5);
  for (const auto& [clock, microseconds] : beyond_events)
    EXPECT_NEAR(microseconds, 30, 1.5) << clock;
}

TEST_F(HostClocks, WaitsLastAsLongAsTheyAskTo) {
  const auto lengths = simulated("waits");
  ASSERT_EQ(lengths.size(), 14);
  // Real time comes from a clock that ticks every 10 ms.
  for (const auto& [wait, microseconds] : lengths)
    EXPECT_GE(microseconds, wait.starts_with("real_") ? 39'000 : 49'900) << wait;
}

TEST_F(HostClocks, RealClocksWarnOnlyIfTheyTimeAKernel) {
  const std::string errors = run_clocks("kernel", {}).errors;
  EXPECT_THAT(errors, testing::HasSubstr("--host-clock simulated"));
  EXPECT_EQ(std::ranges::count(errors, '\n'), 1);
  EXPECT_EQ(run_clocks("host", {}).errors, "");
  EXPECT_EQ(run_clocks("kernel", {"--host-clock", "real"}).errors, "");
}

TEST_F(HostClocks, PythonReadsSimulatedTimeAndStillSleeps) {
  const std::string script = R"(import ctypes, threading, time
cuda = ctypes.CDLL("libcuda.so.1")
memory = ctypes.c_uint64()
cuda.cuMemAlloc_v2(ctypes.byref(memory), 10000)
start = time.perf_counter()
cuda.cuMemcpyHtoD_v2(memory, bytes(10000), 10000)
print(round((time.perf_counter() - start) * 1e3))
for wait in time.sleep, threading.Event().wait:
    start = time.monotonic()
    wait(0.02)
    print(time.monotonic() - start > 0.0199))";
  // The copy takes a millisecond at this rate.
  EXPECT_EQ(output_of({"exec", "--host-clock", "simulated", "--set", "host.pageable_rate=0.01",
                       "--", "python3", "-c", script}),
            "1\nTrue\nTrue\n");
}

}  // namespace
}  // namespace hgemmsim
