#include <cstring>
#include <future>
#include <hgemmsim/hgemmsim.hpp>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using Library = Cli;

TEST_F(Library, GivesWhatTheProgramDoes) {
  const Simulation run = simulate({.input = "tiled",
                                   .gpu = "a100",
                                   .settings = {"sm.count=8"},
                                   .params = {"M=33", "N=20", "K=70"},
                                   .buffers = {"C"},
                                   .isa = "ptx",
                                   .warm = true});
  const auto report = report_of({"tiled", "--gpu", "a100", "--set", "sm.count=8", "--mnk",
                                 "33,20,70", "--isa", "ptx", "--warm", "--dump", "C=c.bin"});
  auto json = nlohmann::json::parse(run.json);
  json.erase("host");
  EXPECT_EQ(json, report);
  EXPECT_EQ(run.cycles, report["cycles"]);
  EXPECT_EQ(run.time_us, report["time_us"]);
  EXPECT_EQ(run.back_to_back_us, report["back_to_back_us"]);
  EXPECT_EQ(nlohmann::json(run.counters), report["counters"]);
  EXPECT_EQ(nlohmann::json(run.warp_stalls), report["warp_stalls"]);
  EXPECT_EQ(run.check_passed, true);
  EXPECT_EQ(run.check_verdict(), "correct");
  const std::vector<std::byte>& c = run.buffers.at("C");
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(c.data()), c.size()),
            read_file(path("c.bin")));
  EXPECT_EQ(output_of({"--version"}), "hgemmsim " + release() + "\n");
  EXPECT_EQ(kernels().front(), "naive");
  EXPECT_THAT(gpus(), testing::Contains("h200"));
}

TEST_F(Library, ReplaysATraceOnSeveralThreadsAtOnce) {
  const Request request{.input = source("traces/examples/mma-loop.trace")};
  auto other = std::async(std::launch::async, simulate, request);
  const Simulation run = simulate(request);
  EXPECT_EQ(run.cycles, report_of({request.input})["cycles"]);
  EXPECT_EQ(other.get().cycles, run.cycles);
  EXPECT_FALSE(run.check_passed.has_value());
  EXPECT_EQ(run.check_verdict(), "");
}

TEST_F(Library, TellsWhyACheckIsInconclusive) {
  const Simulation run = simulate({.input = "lessons/tile-f16", .params = {"K=32768"}});
  EXPECT_EQ(run.check_verdict(), "inconclusive");
  EXPECT_THAT(run.check_reason(), testing::HasSubstr("too wide"));
}

TEST_F(Library, TellsBadInputFromAFaultingKernel) {
  const auto refusal = [](const char* words) {
    return testing::ThrowsMessage<BadInput>(testing::HasSubstr(words));
  };
  EXPECT_THAT([] { simulate({.input = "naiv"}); }, refusal("'naive'"));
  EXPECT_THAT([] { simulate({.input = "naive", .buffers = {"D"}}); }, refusal("'D'"));
  EXPECT_THAT([] { simulate({.input = "naive", .buffers = {"C"}, .fast = true}); },
              refusal("no values"));
  EXPECT_THAT([] { simulate({.input = "naive", .threads = -1}); }, refusal("threads"));
  const Request overrun{
      .input = path(workload_for("store_vector")), .params = {"NUMBER=112"}, .isa = "ptx"};
  EXPECT_THAT([&] { simulate(overrun); },
              testing::ThrowsMessage<KernelFailed>(testing::HasSubstr("student.cu:42")));
}

constexpr const char* kScaleWorkload = R"(
params: {FACTOR: 3}
grid: [1]
block: [32]
buffers:
  data: {type: u32, shape: [32]}
args: [data, FACTOR]
)";

constexpr const char* kScalePtx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry scale(.param .u64 data, .param .u32 factor) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [data];
  ld.param.u32 %r1, [factor];
  mov.u32 %r2, %tid.x;
  mad.wide.u32 %rd2, %r2, 4, %rd1;
  ld.global.u32 %r3, [%rd2];
  mul.lo.u32 %r3, %r3, %r1;
  st.global.u32 [%rd2], %r3;
  ret;
})";

/// Runs a kernel that multiplies 32 words by FACTOR, with nothing read from a file.
void expect_scaled(const std::string& name, const std::string& code, const std::string& isa) {
  SCOPED_TRACE(name);
  std::vector<std::uint32_t> words(32);
  std::vector<std::uint32_t> expected(32);
  for (std::uint32_t i = 0; i < 32; ++i) expected[i] = 7 * (words[i] = 100 + i);
  // The warm-up launch must not leave its results for the second.
  const Simulation run =
      simulate_with({.params = {"FACTOR=7"}, .buffers = {"data"}, .isa = isa, .warm = true},
                    {kScaleWorkload, name, code, {{"data", {words.data(), 128}}}});
  EXPECT_EQ(words[1], 101);
  ASSERT_EQ(run.buffers.at("data").size(), 128);
  std::memcpy(words.data(), run.buffers.at("data").data(), 128);
  EXPECT_EQ(words, expected);
}

TEST_F(Library, RunsPtxAndArraysFromMemory) { expect_scaled("scale.ptx", kScalePtx, "ptx"); }

TEST_F(Library, RunsCudaAndACubinFromMemory) {
  if (!find_tool("nvcc") || !find_tool("nvdisasm")) GTEST_SKIP() << "it needs the CUDA Toolkit";
  expect_scaled("scale.cu", "__global__ void scale(int* x, int f) { x[threadIdx.x] *= f; }",
                "sass");
  expect_scaled("scale.cubin", assemble_ptx(kScalePtx, "scale.ptx", {}, "sm_90a"), "sass");
  EXPECT_THAT(
      [] {
        simulate_with({}, {kScaleWorkload, "typo.cu", "\n__global__ void scale() { x; }"});
      },
      testing::ThrowsMessage<BadInput>(testing::HasSubstr("\ntypo.cu(2)")));
}

TEST_F(Library, ReplacesTheCodeAndAnOperandOfABuiltInKernel) {
  const Request request{.input = "naive", .params = {"M=1", "N=2", "K=2"}, .buffers = {"C"}};
  const std::vector<std::uint16_t> a = {0x3c00, 0x4000};                  // 1 2
  const std::vector<std::uint16_t> b = {0x4200, 0x4400, 0x4500, 0x4600};  // 3 4; 5 6
  const Simulation run =
      simulate_with(request, {.source_name = "mine.sass",
                              .source = read_file(source("traces/listings/naive.sm_90a.sass")),
                              .buffers = {{"A", {a.data(), 4}}, {"B", {b.data(), 8}}}});
  std::vector<std::uint16_t> c(2);
  std::memcpy(c.data(), run.buffers.at("C").data(), 4);
  EXPECT_THAT(c, testing::ElementsAre(0x4a80, 0x4c00));  // 13 16
  EXPECT_EQ(run.check_verdict(), "correct");
  // The stored listing of `naive` must not stand in for the caller's code.
  EXPECT_THROW(simulate_with(request, {.source_name = "naive.sass", .source = "junk"}), BadInput);
}

TEST_F(Library, NamesThePlaceOfABadInputInMemory) {
  const auto expect_bad = [](const MemoryInputs& inputs, const char* words) {
    EXPECT_THAT([&] { simulate_with({.input = "mine", .isa = "ptx"}, inputs); },
                testing::ThrowsMessage<BadInput>(testing::HasSubstr(words)));
  };
  const std::uint32_t word = 0;
  expect_bad({kScaleWorkload, "a.ptx", kScalePtx, {{"data", {&word, 4}}}},
             "mine:6: data is 32 of u32, which takes 128 bytes, but its array has 4");
  expect_bad({kScaleWorkload, "a.ptx", kScalePtx, {{"date", {&word, 4}}}}, "'data'");
  expect_bad({kScaleWorkload, "a.ptx", kScalePtx, {{"data", {nullptr, 128}}}}, "null pointer");
  expect_bad({kScaleWorkload, "", kScalePtx}, "source_name: the source '' must end in");
  expect_bad({kScaleWorkload, "a.ptx", std::string(kScalePtx) + "\n}"}, "a.ptx:16");
  expect_bad({"grid: [1]\nblokc: [32]\n", "a.ptx", kScalePtx}, "mine:2");
}

}  // namespace
}  // namespace hgemmsim
