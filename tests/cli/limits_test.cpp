// docs/input.md states what these tests try.
#include <fmt/format.h>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

std::string times(int count, const std::string& piece) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

class Limits : public Cli {
 protected:
  /// The caps are far above what a refusal takes, and far below what reading the input would.
  void expect_quick_refusal(const Words& arguments, const std::string& cause,
                            int status = 2) const {
    // Sanitizers reserve terabytes of addresses.
    const bool sanitized = std::string_view(FLAGS).find("-fsanitize") != std::string_view::npos;
    const std::string caps = sanitized ? "ulimit -t 200" : "ulimit -t 20 && ulimit -v 800000";
    const Outcome outcome =
        start(Words{"HGEMMSIM_PTXAS=none", "sh", "-c", caps + R"( && exec hgemmsim "$@")", "sh"} +
              arguments);
    EXPECT_EQ(outcome.status, status) << testing::PrintToString(arguments);
    EXPECT_THAT(outcome.errors, testing::HasSubstr(cause));
  }

  void expect_quick_refusal_of(const std::string& name, const std::string& text,
                               const std::string& cause) const {
    write_file(path(name), text);
    expect_quick_refusal({"run", name}, cause);
  }

  /// A file of 8 GiB that takes no room on the disk.
  std::string huge(const std::string& name) const {
    write_file(path(name), "");
    std::filesystem::resize_file(path(name), std::uint64_t{8} << 30);
    return name;
  }
};

TEST_F(Limits, OnTheSizeOfAFile) {
  expect_quick_refusal({"run", huge("a.yaml")}, "a.yaml: the file is over the limit of 4 MiB");
  expect_quick_refusal({"run", "naive", "--gpu", "a.yaml"}, "limit of 4 MiB");
  expect_quick_refusal({"sweep", "naive", "--shapes", huge("a.csv")}, "limit of 4 MiB");
  expect_quick_refusal({"run", huge("a.trace")}, "limit of 1024 MiB");
  expect_quick_refusal({"run", "/dev/zero"}, "limit of 4 MiB");
  for (const char* code : {"a.ptx", "a.sass", "a.cubin"}) {
    expect_quick_refusal_of("w.yaml",
                            fmt::format("{{source: {}, grid: [1], block: [1]}}", huge(code)),
                            "limit of 256 MiB");
  }
}

TEST_F(Limits, OnNestingAndAliases) {
  expect_quick_refusal_of("a.yaml", "a: " + times(100'000, "["), "nested deeper than 32");
  expect_quick_refusal_of("a.yaml", "a: &a [*a]", "nested deeper than 32");
  expect_quick_refusal_of("a.yaml", "a: [" + times(2'000'000, "1,") + "]", "200,000 values");
  std::string laughs = "a0: &a0 x\n";
  for (int i = 1; i < 12; ++i)
    laughs += fmt::format("a{0}: &a{0} [{1}]\n", i, times(10, fmt::format("*a{},", i - 1)));
  expect_quick_refusal_of("a.yaml", laughs, "200,000 values");
  expect_quick_refusal_of("a.yaml",
                          fmt::format("a: &a {}\nb: [{}]", times(500'000, "x"), times(5000, "*a,")),
                          "16 MiB of text");

  write_file(path("a.ptx"), ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() " +
                                times(100'000, "{") + times(100'000, "}"));
  expect_quick_refusal_of("w.yaml", "{source: a.ptx, grid: [1], block: [1]}", "256 deep");
}

TEST_F(Limits, OnGridsBuffersAndInstructions) {
  const std::string endless = workload_for("count_to");
  const std::string start = "source: cases.ptx\nblock: [1]\n";
  expect_quick_refusal_of("w.yaml", start + "grid: [2000000000, 65535]",
                          "w.yaml:3: a grid has at most 2^32");
  expect_quick_refusal_of("w.yaml",
                          start + "grid: [1]\nbuffers: {A: {type: f32, shape: [1 << 20, 1 << 20]}}",
                          "256 GiB");
  write_file(path("a.trace"), "hgemmsim trace 1\ngrid 2000000000\nwarp all\nexit\n");
  expect_quick_refusal({"trace", "a.trace", "-o", "a.zst"}, "at most 33,554,432 warps");
  expect_quick_refusal({"run", endless, "--param", "THREADS=32"}, "over 5,000,000 instructions", 1);
}

TEST_F(Cli, ACubinThatIsCutShortIsRefused) {
  const std::string cubin = read_file(source("tests/fuzz/seeds/cubin/naive.cubin"));
  write_file(path("w.yaml"), "{source: a.cubin, grid: [1], block: [1]}");
  for (const std::size_t bytes :
       {std::size_t{0}, std::size_t{63}, cubin.size() / 2, cubin.size() - 1}) {
    write_file(path("a.cubin"), cubin.substr(0, bytes));
    expect_refusal(2, {"run", "w.yaml"}, {"a.cubin: this is not a cubin, or it is damaged"});
  }
}

TEST_F(Cli, AListingThatIsCutShortIsRefused) {
  const std::string listing = read_file(source("traces/listings/naive.sm_90a.sass"));
  write_file(path("a.sass"), listing.substr(0, listing.find("/*0400*/")));
  write_file(path("w.yaml"), "{source: a.sass, grid: [1], block: [1]}");
  expect_refusal(2, {"run", "w.yaml"}, {"a.sass:", "cut short"});
}

TEST_F(Cli, ACubinForAnotherGpuIsRefused) {
  if (!find_tool("nvdisasm")) GTEST_SKIP() << "reading a cubin needs nvdisasm";
  write_file(path("w.yaml"), fmt::format("{{source: '{}', grid: [1], block: [1]}}",
                                         source("tests/fuzz/seeds/cubin/naive.cubin")));
  const Outcome outcome = start({"hgemmsim", "run", "w.yaml", "--gpu", "a100"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors,
              testing::AllOf(testing::HasSubstr("sm_90a"), testing::HasSubstr("sm_80")));
}

TEST_F(Cli, AMistypedDescriptionGetsItsCause) {
  for (const auto& [text, cause] :
       {std::pair{"shared.banks:16\nl1.ways: 4", "a.yaml:2: YAML needs a space after the colon"},
        {"sm:\nsub_cores: 2", "did you mean 'sm.sub_cores'"},
        {"```", "a.yaml:2: this is a Markdown fence"}}) {
    write_file(path("a.yaml"), std::string("extends: h100\n") + text);
    expect_refusal(2, {"run", "naive", "--gpu", "a.yaml"}, {cause});
  }
  write_file(path("a.yaml"), "extends: h100\ndescription:\nl2.size\u200B: 25\u202FMiB");
  EXPECT_THAT(output_of({"config", "diff", "a.yaml"}), testing::HasSubstr("25 MiB"));
  expect_refusal(2, {"run", "a.yaml"}, {"give it to --gpu"});
}

TEST_F(Cli, ADescriptionMayComeThroughAPipe) {
  const Outcome outcome =
      start({"sh", "-c", "echo 'extends: a100' | hgemmsim run naive --mnk 8 --gpu /dev/stdin"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, testing::HasSubstr("sm_80"));
}

class Outputs : public Cli {
 protected:
  Words files() const {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator(path("")))
      names.push_back(entry.path().filename());
    return names;
  }
};

TEST_F(Outputs, ThatRunOutOfRoomLeaveTheOldFile) {
  for (const Words& command : {Words{"run", "naive", "--mnk", "64", "--json", "out"},
                               {"run", "naive", "--mnk", "64", "--dump", "C=out"},
                               {"trace", "naive", "--mnk", "16", "-o", "out"}}) {
    write_file(path("out"), "old");
    const Outcome outcome =
        start(Words{"sh", "-c", R"(ulimit -f 2 && exec hgemmsim "$@")", "sh"} + command);
    EXPECT_EQ(outcome.status, 2) << outcome.errors;
    EXPECT_THAT(outcome.errors, testing::HasSubstr("File too large"));
    EXPECT_EQ(read_file(path("out")), "old");
    EXPECT_THAT(files(), testing::ElementsAre("out"));
  }
}

TEST_F(Outputs, NeverReplaceTheGpusDescription) {
  write_file(path("base.yaml"), "extends: h100");
  write_file(path("mine.yaml"), "extends: base.yaml");
  for (const std::string file : {"mine.yaml", "base.yaml"}) {
    for (const Words& command : {Words{"run", "--json", file},
                                 {"run", "--dump", "C=" + file},
                                 {"profile", "--json", file},
                                 {"trace", "-o", file},
                                 {"validate", "--json", file},
                                 {"sweep", "--csv", file},
                                 {"bottleneck", "--json", file}})
      expect_refusal(2, command + Words{"naive", "--mnk", "17x33x65", "--gpu", "mine.yaml"},
                     {"would be overwritten"});
  }
}

TEST_F(Outputs, GoThroughALinkToAFileThatIsNotThereYet) {
  std::filesystem::create_symlink("target", path("link"));
  output_of({"list", "--json", "link"});
  EXPECT_TRUE(std::filesystem::is_symlink(path("link")));
  EXPECT_THAT(read_file(path("target")), testing::HasSubstr("hgemmsim list"));
}

TEST_F(Outputs, ThatAreInterruptedLeaveTheOldFile) {
  write_file(path("in.trace"), "hgemmsim trace 1\ngrid 900000\nwarp all\nrepeat 30\nnop\nend\n");
  write_file(path("out.trace"), "old");
  // The signal comes once a megabyte has been written. A job would ignore it by default.
  constexpr const char* kInterrupt =
      R"sh(env --default-signal hgemmsim trace in.trace -o out.trace &
    while (($(awk '/^wchar/ {print $2}' /proc/$!/io) < 1000000)); do sleep 0.01; done
    kill -INT $! && wait $!)sh";
  EXPECT_EQ(start({"bash", "-c", kInterrupt}).status, 130);
  EXPECT_EQ(read_file(path("out.trace")), "old");
  EXPECT_THAT(files(), testing::UnorderedElementsAre("in.trace", "out.trace"));
}

}  // namespace
}  // namespace hgemmsim
