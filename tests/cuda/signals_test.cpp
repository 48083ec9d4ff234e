// No process that `hgemmsim` starts outlives it.
#include "tests/cuda/scripted_test.hpp"

namespace hgemmsim {
namespace {

class Signals : public Scripted {
 protected:
  /// Starts `hgemmsim`, waits until the file `pid` names one of its descendants, and sends the
  /// signal to `hgemmsim` alone. Returns whether the descendant ends, as it otherwise would not for
  /// a minute.
  bool ends_with(const std::string& signal, const Words& command) const {
    constexpr const char* kScript = R"(
      signal=$1; shift; rm -f pid
      env --default-signal "$@" >>pid &
      for turn in $(seq 600); do [ -s pid ] && break; sleep 0.05; done
      descendant=$(cat pid)
      kill -0 "$descendant" && kill -s "$signal" $! || exit 2
      for turn in $(seq 600); do kill -0 "$descendant" || exit 0; sleep 0.05; done
      kill -s KILL "$descendant"; exit 1)";
    return start(Words{"sh", "-c", kScript, "sh", signal} + command).status == 0;
  }

  const Words exec_ = {"HGEMMSIM_PTXAS=none", "HGEMMSIM_NVDISASM=none", "hgemmsim"};
};

TEST_F(Signals, TheProgramEndsWithTheSimulator) {
  for (const char* signal : {"TERM", "INT", "HUP", "KILL"})
    EXPECT_TRUE(ends_with(signal, exec_ + command({"sleep"}))) << signal;
  EXPECT_TRUE(ends_with("TERM", exec_ + command({"deafen", "sleep"})));
  EXPECT_TRUE(
      ends_with("TERM", exec_ + Words{"exec", "--", "sh", "-c", "sleep 60 & echo $!; wait"}));
}

TEST_F(Signals, ACompilerEndsWithTheSimulatorAndSoDoItsOwnChildren) {
  write_file(path("nvcc"), "#!/bin/sh\nsleep 60 &\necho $! >>pid\nwait\n");
  std::filesystem::permissions(path("nvcc"), std::filesystem::perms::owner_all);
  EXPECT_TRUE(ends_with("TERM", {"HGEMMSIM_NVCC=" + path("nvcc").string(), "hgemmsim", "exec",
                                 source("tests/cuda/programs/plain.cu")}));
}

}  // namespace
}  // namespace hgemmsim
