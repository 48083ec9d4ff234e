#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

/// Installs the build and then moves it. A mark in its h100 shows whose files are being read.
class Installed : public Cli {
 protected:
  void SetUp() override {
    must_run({CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--prefix", path("first")});
    std::filesystem::rename(path("first"), prefix);
    const std::filesystem::path h100 = prefix / "share/hgemmsim/configs/h100.yaml";
    std::string text = read_file(h100);
    write_file(h100, text.replace(text.find("  overhead: "), 12, "  overhead: 77"));
  }

  std::string must_run(const Words& command) const {
    const Outcome outcome = start(command);
    EXPECT_EQ(outcome.status, 0) << testing::PrintToString(command) << outcome.output
                                 << outcome.errors;
    return outcome.output;
  }

  const std::filesystem::path prefix = path("moved here");
};

TEST_F(Installed, TheProgramFindsItsOwnFilesThroughALink) {
  std::filesystem::create_symlink(prefix / "bin/hgemmsim", path("link"));
  const auto json_of = [&](const Words& words) {
    return nlohmann::json::parse(must_run(Words{"./link"} + words + Words{"--json", "-"}));
  };
  const auto parts = json_of({"doctor"})["parts"];
  EXPECT_EQ(parts["data"]["detail"], (prefix / "share/hgemmsim").string());
  EXPECT_EQ(parts["stand-ins"]["detail"], (prefix / "lib/hgemmsim").string());
  EXPECT_GT(json_of({"run", "wmma", "--mnk", "32"})["cycles"], 770'000);
  for (const Words& command : {Words{"profile", "lessons/copy", "--html", "page.html"},
                               {"validate", "--measurements", "h100", "naive", "--mnk", "17x33x65"},
                               {"config", "show", "what-if/half-l2"},
                               {"completion", "fish"}})
    must_run(Words{"./link"} + command);
}

TEST_F(Installed, AnOutsideProjectFindsTheLibrary) {
  must_run({CMAKE_PROGRAM, "-G", GENERATOR, "-S", source("tests/outside_project"), "-B", "outside",
            "-DCMAKE_PREFIX_PATH=" + prefix.string(),
            std::string("-DCMAKE_CXX_COMPILER=") + COMPILER,
            std::string("-DCMAKE_CXX_FLAGS=") + FLAGS});
  must_run({CMAKE_PROGRAM, "--build", "outside"});
  EXPECT_THAT(must_run({"outside/banks"}),
              testing::MatchesRegex("(.. banks: 7[0-9]{5} cycles.*){2}"));
}

TEST_F(Cli, TheManualShowsTheOutsideProject) {
  EXPECT_THAT(read_file(source("docs/library.md")),
              testing::HasSubstr(read_file(source("tests/outside_project/main.cpp"))));
}

TEST_F(Cli, DoctorSaysWhatAMissingToolWouldEnable) {
  const Outcome bare = start({"HGEMMSIM_NVDISASM=none", "HGEMMSIM_LIBCUDA=absent.so",
                              "HGEMMSIM_CACHE=/dev/null/cache", "hgemmsim", "doctor"});
  EXPECT_EQ(bare.status, 0);
  EXPECT_THAT(bare.output, testing::ContainsRegex("nvdisasm +missing[^\n]*\n +It would enable"));
  EXPECT_THAT(bare.output, testing::ContainsRegex("driver +missing"));
  EXPECT_THAT(bare.output, testing::ContainsRegex("cache +missing"));

  write_file(path("nvcc"), "#!/bin/sh\necho 'Cuda compilation tools, release 13.7, V13.7.1'\n");
  std::filesystem::permissions(path("nvcc"), std::filesystem::perms::owner_all);
  EXPECT_THAT(start({"HGEMMSIM_NVCC=./nvcc", "hgemmsim", "doctor"}).output,
              testing::ContainsRegex("nvcc +found +./nvcc, version 13.7.1"));
  EXPECT_EQ(start({"HGEMMSIM_DATA=.", "hgemmsim", "doctor"}).status, 1);
}

TEST_F(Cli, BashCompletesCommandsOptionsAndValues) {
  const auto offered = [&](const std::string& line) {
    constexpr const char* kPressTab = R"sh(eval "$(hgemmsim completion bash)"
      COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=' =' && _hgemmsim hgemmsim
      echo "${COMPREPLY[*]}")sh";
    return start({"bash", "-c", kPressTab, "bash", "hgemmsim " + line}).output;
  };
  EXPECT_EQ(offered("b"), "banks bottleneck\n");
  EXPECT_EQ(offered("run wm"), "wmma wmma-staged\n");
  EXPECT_EQ(offered("run --warm --threads 2 wm"), "wmma wmma-staged\n");
  EXPECT_EQ(offered("run wmma --ti"), "--timing-only\n");
  EXPECT_EQ(offered("sweep --gpu h"), "h100 h200\n");
  EXPECT_EQ(offered("run wmma --isa "), "auto sass ptx\n");
  EXPECT_EQ(offered("run wmma --set l2.si"), "l2.size=\n");
  EXPECT_EQ(offered("run wmma --set sm.divergence=s"), "stack\n");
  EXPECT_EQ(offered("run wmma --set=clocks.pinned=t"), "true\n");
  EXPECT_EQ(offered("run wmma --gpu=v"), "v100\n");
  write_file(path("wgmma-mine.yaml"), "");
  EXPECT_EQ(offered("run wg"), "wgmma wgmma-mine.yaml\n");
  EXPECT_EQ(offered("config diff v"), "v100\n");
  EXPECT_EQ(offered("run wmma --json "), "\n");
  EXPECT_EQ(offered("exec -- ./program --g"), "\n");
  expect_refusal(2, {"completion", "csh"}, {"zsh"});
}

}  // namespace
}  // namespace hgemmsim
