// Tensor memory and tcgen05, on the b200.
#include <fmt/format.h>

#include "sim/config/instruction_cost.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;

class TensorMemory : public Cli {
 protected:
  /// Runs `body` in four warps that hold 32 columns at %base, and keeps each thread's %a and %b.
  Outcome run(const std::string& body, const std::string& isa = "ptx") const {
    write_file(path("k.ptx"), fmt::format(R"(.version 8.6
.target sm_100a
.address_size 64
.visible .entry k(.param .u64 out) {{
  .shared .b32 slot;
  .reg .b32 %base, %thread, %a, %b;
  .reg .b64 %out;
  .reg .pred %first;
  mov.u32 %thread, %tid.x;
  setp.lt.u32 %first, %thread, 32;
  @%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  bar.sync 0;
  ld.shared.b32 %base, [slot];
  mov.u32 %a, %thread;
  add.u32 %b, %thread, 1000;
  {}
  ld.param.u64 %out, [out];
  mad.wide.u32 %out, %thread, 8, %out;
  st.global.v2.b32 [%out], {{%a, %b}};
  bar.sync 0;
  @%first tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 32;
  ret;
}})",
                                          body));
    write_file(path("k.yaml"),
               "{source: k.ptx, grid: 1, block: 128, args: [out], buffers: {out: {type: u32, "
               "shape: 256}}}");
    return start(
        {"hgemmsim", "run", "k.yaml", "--gpu", "b200", "--isa", isa, "--dump", "out=out.bin"});
  }

  std::uint32_t word(std::size_t thread, std::size_t which) const {
    std::uint32_t value = 0;
    std::memcpy(&value, read_file(path("out.bin")).data() + 8 * thread + 4 * which, 4);
    return value;
  }

  const std::string store = "tcgen05.st.sync.aligned.32x32b.x2.b32 [%base], {%a, %b};";
  const std::string stored = store + "tcgen05.wait::st.sync.aligned;";
  const std::string wait = "tcgen05.wait::ld.sync.aligned;";
};

TEST_F(TensorMemory, EachWarpReachesItsOwnLanesInTheLayoutThatItNames) {
  for (const std::string isa : {"ptx", "sass"}) {
    if (isa == "sass" && !find_tool("nvdisasm")) continue;
    const Outcome outcome =
        run(stored + "tcgen05.ld.sync.aligned.16x64b.x1.b32 {%a}, [%base];" +
                "tcgen05.ld.sync.aligned.16x64b.x1.b32 {%b}, [%base + 0x100000];" + wait,
            isa);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    // Thread t has column t / 2 % 2 of lane t / 4 + t % 2 * 8. No address names warp 2's quarter.
    EXPECT_EQ(word(64 + 5, 0), 64 + 1 + 8);
    EXPECT_EQ(word(64 + 6, 0), 1000 + 64 + 1);
    EXPECT_EQ(word(64 + 6, 1), 1000 + 64 + 16 + 1);
  }
}

TEST_F(TensorMemory, RefusesWhatLiesOutsideAnAllocationOrAQuarter) {
  const Outcome columns = run("tcgen05.st.sync.aligned.32x32b.x2.b32 [%base + 31], {%a, %b};");
  EXPECT_NE(columns.status, 0);
  EXPECT_THAT(columns.errors, testing::AllOf(HasSubstr("k.ptx:16"), HasSubstr("allocated")));
  EXPECT_THAT(run("tcgen05.st.sync.aligned.32x32b.x2.b32 [%base + 0x100000], {%a, %b};").errors,
              HasSubstr("uses lanes 16 to 47 of tensor memory"));
}

TEST_F(TensorMemory, AReadOfCellsThatNothingWroteIsAHazard) {
  const std::string load = "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%a}, [%base + 1];" + wait;
  EXPECT_THAT(run(stored + load).output, testing::Not(HasSubstr("undefined")));
  EXPECT_THAT(run(load).output, testing::AllOf(HasSubstr("undefined"), HasSubstr("tensor memory")));
}

class Tcgen05 : public Cli {
 protected:
  const Words pairs = {"tcgen05-pairs", "--gpu", "b200"};
};

TEST_F(Tcgen05, ReadingSumsBeforeTheirCommitHasArrivedIsAHazard) {
  std::string ptx = read_file(source("tests/study/data/narrow-pair.ptx"));
  write_file(path("narrow-pair.yaml"), read_file(source("tests/study/data/narrow-pair.yaml")));
  const auto hazards = [&] {
    write_file(path("narrow-pair.ptx"), ptx);
    return hgemmsim({"run", "narrow-pair.yaml", "--gpu", "b200", "--isa", "ptx", "--json", "-"})
        .output;
  };
  EXPECT_THAT(hazards(), testing::Not(HasSubstr("unawaited_tensor_memory")));
  const std::size_t wait = ptx.find("  mbarrier.try_wait");
  ptx.erase(wait, ptx.find("  bar.warp.sync") - wait);
  EXPECT_THAT(hazards(), HasSubstr("unawaited_tensor_memory"));
}

// The cycles are those of SemiAnalysisAI/microbench-blackwell, for 16-bit inputs.
TEST(Tcgen05Interval, IsWithinThreePercentOfThePublishedOne) {
  struct Row {
    bool pair, a_is_shared;
    int m, n;
    double cycles;
  };
  const GpuConfig gpu = load_gpu("b200");
  for (const Row& row : {Row{false, true, 64, 64, 32.55},
                         {false, true, 128, 64, 48.56},
                         {false, true, 128, 256, 128.6},
                         {true, true, 128, 64, 25.67},
                         {true, true, 128, 256, 64.73},
                         {true, true, 256, 64, 43.7},
                         {true, true, 256, 256, 128.7},
                         {false, false, 128, 64, 32.49},
                         {true, false, 128, 64, 18.64}}) {
    Instruction mma{.opcode = Opcode::tcgen05_mma, .source_type = Type::f16};
    mma.modifiers.pair = row.pair;
    mma.sources.resize(kProductDescriptor + 1);
    mma.sources[kProductA].words = row.a_is_shared ? 2 : 1;
    const ProductWork work =
        ProductWork::parse(fmt::format("m{}n{}", row.m, row.n)).value_or(ProductWork{});
    // The published loop waits once in 256 products, which adds 0.6 cycles to each.
    EXPECT_NEAR(tcgen05_cost(mma, work, gpu).product.cycles + 0.6, row.cycles, 0.03 * row.cycles)
        << row.m << 'x' << row.n;
  }
}

TEST_F(Tcgen05, ProfilesAndTimelinesShowTheUnit) {
  const Words shape = {"--mnk", "256x256x2048", "--set", "sm.count=2", "--set", "sm.gpcs=1"};
  EXPECT_THAT(output_of(Words{"profile"} + pairs + shape), HasSubstr("tcgen05 products to arrive"));
  EXPECT_EQ(report_of(pairs + shape)["counters"]["tensor_multiply_adds"], 256 * 256 * 2048);
  EXPECT_THAT(output_of(Words{"timeline"} + pairs + shape),
              testing::ContainsRegex("tensor cores 3 .* [1-9][0-9]\\.[0-9]% busy"));
}

TEST_F(Tcgen05, AnEstimateIsNearTheFullRun) {
  const Words large = pairs + Words{"--mnk", "4096x2048x2048", "--timing-only"};
  const auto estimate = report_of(large + Words{"--fast"});
  EXPECT_EQ(estimate["fast"]["estimated"], true);
  EXPECT_NEAR(estimate["time_us"].get<double>() / report_of(large)["time_us"].get<double>(), 1,
              0.06);
}

}  // namespace
}  // namespace hgemmsim
