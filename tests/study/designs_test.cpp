// Cache policies and sizes, chiplets, TLBs, issue width and warp size: docs/designs.md.
#include <fmt/format.h>

#include "sim/config/load_config.hpp"
#include "tests/doc_figures.hpp"
#include "tests/study/key_probes.hpp"

namespace hgemmsim {
namespace {

Statistics replay(const std::filesystem::path& trace, const Words& settings,
                  const std::string& gpu = "h100", int threads = 1) {
  return Session::open(gpu, settings)
      .run({TraceInput{trace}, {.timing = {.threads = threads}}})
      .report.statistics;
}
Statistics example(const std::string& name, const Words& settings,
                   const std::string& gpu = "h100") {
  return replay(data_folder() / "traces/examples" / (name + ".trace"), settings, gpu);
}
RunResult execute(const std::string& kernel, const Words& params, const Words& settings,
                  const std::string& gpu = "h100") {
  Session session = Session::open(gpu, settings);
  return session.run({session.load({.name = kernel, .params = params}), {.isa = Isa::ptx}});
}
void expect_shown(const std::string& name, double value) {
  expect_figure("designs.md", name, value);
}
constexpr double kMiB = 1 << 20;

class Designs : public Cli {
 protected:
  Statistics replay_text(const std::string& text, const Words& settings) const {
    write_file(path("one.trace"), "hgemmsim trace 1\n" + text);
    return replay(path("one.trace"), settings);
  }
};

TEST_F(Designs, OnlyLruAndFifoLoseAllOfACycleThatIsTooLarge) {
  for (const std::string policy : {"lru", "fifo", "random", "bimodal"}) {
    const Statistics run = example(
        "cycle", {"l2.size=1MiB", "l2.slices=16", "l2.partitions=1", "l2.replacement=" + policy});
    const double read = run.counters.dram_read_bytes / kMiB;
    EXPECT_EQ(read > 0.9 * 12, policy == "lru" || policy == "fifo") << policy;
    expect_shown(policy + " MiB", read);
  }
}

TEST_F(Designs, EachWritePolicyHasItsTrafficToDram) {
  const std::map<std::string, std::pair<double, double>> read_and_written = {
      {"write_back", {0, 0}},
      {"fetch_on_write", {0.5, 0}},
      {"write_through", {0, 1}},
      {"write_around", {1, 1}}};
  for (const auto& [policy, expected] : read_and_written) {
    const Statistics run = example("update", {"l2.write_policy=" + policy});
    EXPECT_NEAR(run.counters.dram_read_bytes / kMiB, expected.first, 0.01) << policy;
    EXPECT_NEAR(run.counters.dram_write_bytes / kMiB, expected.second, 0.01) << policy;
    expect_shown(policy + " us", run.time_us);
  }
}

TEST_F(Designs, AStoreUpdatesEvictsOrAllocatesItsLineInL1) {
  const auto hits = [&](bool is_loaded_first, const std::string& policy) {
    const std::string load = "ld.global.u32 r4, [r2.b64]; at=0x1000 + 4*lane\nadd.f32 r1, r1, r4\n";
    return replay_text("warp all\n" + (is_loaded_first ? load : "") +
                           "st.global.u32 [r2.b64], r1; at=0x1000 + 4*lane\n" + load,
                       {"l1.write_policy=" + policy})
        .counters.l1_hit_sectors;
  };
  EXPECT_EQ(hits(true, "write_through"), 4);
  EXPECT_EQ(hits(true, "write_evict"), 0);
  EXPECT_EQ(hits(false, "write_through"), 0);
  EXPECT_EQ(hits(false, "write_allocate"), 4);
}

TEST_F(Designs, ASparseReadFetchesAWholeSector) {
  constexpr std::uint64_t kReads = 264 * 256 * 2;
  for (const int sector : {32, 64, 128}) {
    const Statistics run = example("sparse-reads", {fmt::format("cache.sector_size={}", sector)});
    EXPECT_EQ(run.counters.global_load_sectors, kReads);
    EXPECT_EQ(run.counters.dram_read_bytes / kReads, std::max(sector, 64));
    expect_shown(fmt::format("sector {} us", sector), run.time_us);
  }
}

TEST_F(Designs, ASecondIssueSlotOverlapsTwoPipes) {
  const std::string text =
      "block 1024\nwarp all\nrepeat 200\nadd.f32 r1, r2, r2\nadd.f32 r3, r2, r2\nand.u32 r5, r4, "
      "1\nend\n";
  const auto cycles = [&](const char* width) {
    return 1.0 * replay_text(text, {width, "sm.register_banks=8"}).active_cycles;
  };
  // A round is four instructions with its branch, but takes only two cycles of any one port.
  EXPECT_NEAR(cycles("sm.issue_width=1") / (8 * 200), 4, 0.3);
  EXPECT_LT(cycles("sm.issue_width=2") / (8 * 200), 3);
}

TEST_F(Designs, FirstTouchKeepsAStreamOffTheLinksBetweenChiplets) {
  for (const std::string placement : {"interleaved", "round_robin", "first_touch"}) {
    const Words settings = {"chiplets.placement=" + placement, "chiplets.page_size=32KiB"};
    const Statistics run = example("stream", settings, "what-if/four-chiplets");
    const double crossing =
        1.0 * run.counters.l2_cross_chiplet_sectors / run.counters.global_load_sectors;
    EXPECT_NEAR(crossing, placement == "first_touch" ? 0 : 0.75, 0.05) << placement;
    EXPECT_EQ(
        replay(source("traces/examples/stream.trace"), settings, "what-if/four-chiplets", 2).cycles,
        run.cycles);
    expect_shown(placement + " us", run.time_us);
  }
  expect_shown("one die us", example("stream", {}).time_us);
}

// validate/programs/tlb.cu, as a trace. The cycles are counted from those of the smallest span.
TEST_F(Designs, TheTlbsHaveTheReachAndTheLatenciesOfAnH100) {
  std::map<std::pair<int, int>, double> measured;
  const std::string recorded = read_file(source("validate/programs/recorded/tlb.csv"));
  for (const std::string_view line : split(trim(recorded), '\n')) {
    const auto cells = split(line, ',');
    if (parse_integer(cells[0]))
      measured[{std::stoi(std::string(cells[0])), std::stoi(std::string(cells[1]))}] =
          std::stod(std::string(cells[2]));
  }
  const auto added_cycles = [&](int stride, int pages) {
    const auto cycles = [&](int rounds, const char* enabled) {
      return 1.0 *
             replay_text(fmt::format("block 1\nwarp all\nrepeat {}\nrepeat {}\nld.global.cg.u32 "
                                     "r2, [r2.b64]; at=0x10000000000 + {}*j + 128*j\nend\nend\n",
                                     rounds, pages, stride << 20),
                         {enabled, "dram.refresh_time=0"})
                 .active_cycles;
    };
    return (cycles(3, "tlb.enabled=true") - cycles(1, "tlb.enabled=true") -
            cycles(3, "tlb.enabled=false") + cycles(1, "tlb.enabled=false")) /
           2 / pages;
  };
  for (const auto& [stride, pages] :
       {std::pair{32, 16}, {32, 32}, {8, 512}, {32, 1920}, {8, 9728}, {32, 2432}}) {
    const double added = added_cycles(stride, pages);
    const double real = measured.at({stride, pages}) - 300;
    EXPECT_NEAR(300 + added, 300 + real, 0.1 * (300 + real))
        << stride << " MiB, " << pages << " pages";
    expect_shown(fmt::format("tlb {} {}", stride, pages), added);
    expect_shown(fmt::format("real {} {}", stride, pages), real);
  }
}

TEST_F(Designs, ThatAreImpossibleAreRefusedWithTheirRule) {
  for (const auto& [setting, rule] :
       std::map<std::string, std::string>{{"sm.warp_size=48", "16, 32 or 64"},
                                          {"cache.line_size=256", "1, 2 or 4 times"},
                                          {"cache.sector_size=96", "powers of two"},
                                          {"chiplets.count=4", "its own L2"},
                                          {"tlb.l2_ways=7", "multiple of tlb.l2_ways"},
                                          {"paging.block_size=4KiB", "at least one page"},
                                          {"chiplets.page_size=5000", "power of two"},
                                          {"scaling.reference=h10", "built-in GPU"}})
    expect_refusal(2, {"run", "naive", "--set", setting}, {setting, rule});
}

using WarpSize = Designs;

TEST_F(WarpSize, ChangesNoResult) {
  const std::vector<std::pair<std::string, Words>> launches = {
      {"tiled", mnk_overrides("33x65x40")}, {"register-tiled", mnk_overrides("128x128x32")},
      {"lessons/sum-interleaved", {}},      {"lessons/spills", {"ROUNDS=1"}},
      {"lessons/transpose", {"N=64"}},      {"lessons/textbook", {}}};
  for (const auto& [kernel, params] : launches) {
    const RunResult usual = execute(kernel, params, {"sm.count=2"});
    for (const char* model : {"sm.divergence=stack", "sm.divergence=independent"}) {
      for (const char* size : {"sm.warp_size=16", "sm.warp_size=64"}) {
        SCOPED_TRACE(fmt::format("{} {} {}", kernel, size, model));
        const RunResult run = execute(kernel, params, {"sm.count=2", size, model});
        EXPECT_FALSE(run.report.has_hazards());
        EXPECT_EQ(run.report.statistics.counters.enabled_thread_instructions,
                  usual.report.statistics.counters.enabled_thread_instructions);
        for (std::size_t i = 0; i < run.buffers.size(); ++i)
          EXPECT_EQ(run.buffers[i].hash(), usual.buffers[i].hash());
      }
    }
  }
}

TEST_F(WarpSize, RegroupsTheLanesOfATrace) {
  const std::string text =
      "block 64\nshared_bytes 16384\nwarp all\nld.global.u32 r4, [r2.b64]; at=0x1000\n"
      "ld.shared.u32 r5, [r0]; at=128*warp + 4*lane\nbar.sync 0\nld.shared.u32 r6, [r0]; "
      "at=4096*warp + 128*lane\n";
  for (const int size : {16, 32, 64}) {
    const Counters counters = replay_text(text, {fmt::format("sm.warp_size={}", size)}).counters;
    EXPECT_EQ(counters.warp_instructions, 5 * 64 / size);
    EXPECT_EQ(counters.thread_instructions, 5 * 64);
    EXPECT_EQ(counters.global_load_sectors, 64 / size);
    EXPECT_EQ(counters.shared_wavefronts, (size == 16 ? 4 : 2) + 64);
  }
  // Its second warp takes only the second arm, together with half of the first warp.
  EXPECT_EQ(example("divergence", {"sm.warp_size=64"}).counters.warp_instructions, 7);
  EXPECT_EQ(example("divergence", {"sm.warp_size=16"}).counters.warp_instructions, 2 * 7 + 2 * 5);
}

TEST_F(WarpSize, KeepsTheBarriersOfATrace) {
  const std::string apart =
      "block 64\nwarp 0\nadd.f32 r1, r1, r1\nbar.sync 0\nwarp 1\nmul.f32 r1, r1, r1\nbar.sync ";
  EXPECT_EQ(replay_text(apart + "0\n", {"sm.warp_size=64"}).counters.thread_instructions, 3 * 64);
  EXPECT_THROW(replay_text(apart + "1\n", {"sm.warp_size=64"}), InputError);
  for (const char* size : {"sm.warp_size=16", "sm.warp_size=64"})
    EXPECT_EQ(
        replay_text("block 48\nwarp all\nbar.sync 1, 64\n", {size}).counters.thread_instructions,
        2 * 48);
}

TEST_F(WarpSize, GivesARecordedTraceTheCountsOfItsExecution) {
  output_of({"trace", "unrolled", "--mnk", "64", "--isa", "ptx", "-o", "one.trace.zst"});
  for (const char* size : {"sm.warp_size=16", "sm.warp_size=64"}) {
    const auto replayed = report_of({"one.trace.zst", "--set", size})["counters"];
    const auto executed = report_of({"unrolled", "--mnk", "64", "--set", size})["counters"];
    for (const char* counter : {"warp_instructions", "enabled_thread_instructions",
                                "shared_wavefronts", "global_load_sectors", "global_store_sectors"})
      EXPECT_EQ(replayed.at(counter), executed.at(counter)) << size << " " << counter;
  }
}

TEST_F(WarpSize, RefusesWhatIsTiedTo32LanesByName) {
  const Words wide = {"--set", "sm.warp_size=64"};
  expect_refusal(2, Words{"run", "mma-pipelined"} + wide,
                 {"ldmatrix.sync", "mma.sync", "needs warps of 32 lanes"});
  expect_refusal(2, Words{"run", source("traces/examples/mma-loop.trace")} + wide,
                 {"mma.", "warps of 32 lanes"});
  expect_refusal(2, Words{"run", "naive", "--isa", "sass"} + wide,
                 {"SASS is for warps of 32 lanes"});
  expect_refusal(2, Words{"trace", "naive", "--mnk", "8"} + wide,
                 {"a trace file has warps of 32 lanes"});
}

TEST_F(WarpSize, ShowsInTheViews) {
  const Words wide = {"--gpu", "gcn"};
  EXPECT_THAT(
      output_of(Words{"diverge", "lessons/if-else", "--model", "stack"} + wide),
      testing::AllOf(testing::HasSubstr("Lanes 0 to 63"), testing::HasSubstr("the even lanes")));
  EXPECT_THAT(output_of(Words{"profile", "lessons/if-else"} + wide),
              testing::HasSubstr("of 64 lanes idle"));
  EXPECT_EQ(hgemmsim(Words{"run", "tiled", "--mnk", "64", "--check-races"} + wide).status, 0);
}

TEST_F(WarpSize, HasTheFiguresOfItsStudy) {
  for (const int size : {16, 32, 64}) {
    const Words settings = {fmt::format("sm.warp_size={}", size), "sm.count=8"};
    for (const std::string run : {"16", "32"}) {
      const Statistics statistics =
          execute("lessons/if-else", {run == "16" ? "BIT=4" : "BIT=5", "BLOCKS=64"}, settings)
              .report.statistics;
      expect_shown(fmt::format("lanes {} {}", size, run),
                   100.0 * statistics.counters.thread_instructions /
                       statistics.counters.warp_instructions / size);
      expect_shown(fmt::format("cycles {} {}", size, run), statistics.active_cycles);
    }
  }
}

TEST_F(WarpSize, OfGcnTakesFourCyclesOfASimd) {
  write_file(path("one.trace"),
             "hgemmsim trace 1\nblock 1024\nwarp all\nrepeat 500\nadd.f32 r1, r2, r2\nadd.f32 r3, "
             "r2, r2\nend\n");
  // Each SIMD has four wavefronts.
  EXPECT_NEAR(replay(path("one.trace"), {}, "gcn").active_cycles / (4.0 * 500 * 2), 4, 0.2);
  EXPECT_NEAR(peak_half_tflops(load_gpu("gcn")), 25.3, 0.1);
}

}  // namespace
}  // namespace hgemmsim
