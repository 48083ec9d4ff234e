// Each kind of finding appears for a launch, and a launch that follows its advice is faster.
#include "sim/workload/stored_listing.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

class Advice : public Cli {
 protected:
  Json profile(const Words& launch) {
    return Json::parse(start(Words{"hgemmsim", "profile", "--json", "-"} + launch).output);
  }

  static std::string advice_for(const Json& profile, const std::string& kind) {
    std::string text;
    for (const Json& finding : profile.at("findings")) {
      if (finding["kind"] == kind) text += finding["advice"].dump();
    }
    return text;
  }

  /// The cycles of `before` over those of `after`, once `before` has been given this advice.
  double gain(const std::string& kind, const std::string& advice, const Words& before,
              const Words& after) {
    const Json slow = profile(before);
    EXPECT_THAT(advice_for(slow, kind), HasSubstr(advice)) << slow["findings"];
    estimate_ = 0;
    double previous = 1;
    for (const Json& finding : slow["findings"]) {
      const double estimate = finding["estimated_gain"];
      EXPECT_LE(estimate, std::exchange(previous, estimate));
      if (finding["advice"].dump().find(advice) != std::string::npos) estimate_ = estimate;
    }
    return slow["report"]["cycles"].get<double>() /
           profile(after)["report"]["cycles"].get<double>();
  }

  /// As gain(). The advice must save a tenth of the time, and what was estimated within a half.
  void expect_gain(const std::string& kind, const std::string& advice, const Words& before,
                   const Words& after) {
    const double saved = 1 - 1 / gain(kind, advice, before, after);
    EXPECT_GT(saved, 0.1) << advice;
    EXPECT_NEAR(estimate_, saved, std::max(estimate_, saved) / 2) << advice;
  }

  /// A launch of blocks, of which an SM holds one.
  Words trace(const std::string& name, int blocks, int rounds, const std::string& body,
              int warps = 1) {
    write_file(path(name),
               fmt::format("hgemmsim trace 1\ngrid {}\nshared_bytes 200000\nlocal_bytes 16\n"
                           "warp all\nrepeat {}\n{}\nend\n",
                           fmt::format("{}{}", blocks,
                                       warps > 1 ? fmt::format("\nblock {}", 32 * warps) : ""),
                           rounds, body));
    return {name};
  }

  struct Loop {
    int rounds;
    std::string body;
  };
  /// Two loops that do the same work, with these warps on each SM.
  void expect_gain(const std::string& kind, const std::string& advice, int warps,
                   const Loop& before, const Loop& after, const Words& options = {}) {
    expect_gain(kind, advice, trace("a.trace", 132, before.rounds, before.body, warps) + options,
                trace("b.trace", 132, after.rounds, after.body, warps) + options);
  }

  static std::string times(int count, const std::string& line) {
    std::string lines;
    for (int i = 0; i < count; ++i) lines += fmt::format(fmt::runtime(line), i) + "\n";
    return lines;
  }

  static Words tile_copies(const std::string& flag) {
    return {source("tests/analysis/data/advice.yaml"), "--mnk", "512,512,256", "--flag=" + flag};
  }

  static constexpr const char* kSum = "add.f32 r0, r0, r1";

 private:
  double estimate_ = 0;  ///< Of the finding that gain() was last asked about.
};

TEST_F(Advice, PaddingOrASwizzleCuresABankConflict) {
  const Words plain = {"lessons/transpose"};
  EXPECT_GT(gain("bank_conflict", "128 bytes to 132", plain, plain + Words{"--param", "PITCH=33"}),
            1.4);
  EXPECT_GT(gain("bank_conflict", "Swizzle", plain, plain + Words{"--param", "SWIZZLE=31"}), 1.4);
}

TEST_F(Advice, NeighbouringAddressesCureAnUncoalescedLoad) {
  EXPECT_GT(gain("uncoalesced", "neighbouring addresses", {"naive", "--mnk", "256,256,64"},
                 {"coalesced", "--mnk", "256,256,64"}),
            2);
}

TEST_F(Advice, WiderLoadsCureNarrowOnes) {
  if (!installed_toolkit()) GTEST_SKIP() << "it compiles a kernel";
  const Words narrow = tile_copies("-DCOALESCE=1");
  const Words wide = tile_copies("-DVECTOR=1");
  EXPECT_GT(gain("narrow_load", "16 bytes a thread", narrow, wide), 2);
  EXPECT_THAT(first_finding(profile(narrow)), testing::StartsWith("narrow_load at advice.cu:"));
  EXPECT_EQ(advice_for(profile(wide), "narrow_load"), "");
}

TEST_F(Advice, WholeWarpsCureDivergence) {
  EXPECT_GT(gain("divergence", "go the same way", {"lessons/if-else"},
                 {"lessons/if-else", "--param", "BIT=5"}),
            1.2);
}

TEST_F(Advice, RegistersCureLocalMemory) {
  const std::string spilled =
      fmt::format("ld.local.u32 r0, [r2]; at=0\n{}\nst.local.u32 [r2], r0; at=0", kSum);
  EXPECT_GT(gain("local_memory", "more registers", trace("a.trace", 132, 1000, spilled),
                 trace("b.trace", 132, 1000, kSum)),
            2);
}

TEST_F(Advice, ReuseInRegistersLiftsTheBoundOfTheSchedulers) {
  const Words size = {"--mnk", "256,256,128", "--set", "sm.count=4", "--set", "sm.gpcs=1"};
  EXPECT_GT(
      gain("bound", "reuse its values", Words{"coalesced"} + size, Words{"register-tiled"} + size),
      2);
}

TEST_F(Advice, DoubleBufferingHidesAStallOnGlobalMemory) {
  EXPECT_GT(gain("stall", "double buffering", {"wmma-staged", "--mnk", "256"},
                 {"double-buffered", "--mnk", "256"}),
            1.5);
}

TEST_F(Advice, LessSharedMemoryRaisesOccupancy) {
  EXPECT_GT(gain("occupancy", "shared memory", {"lessons/copy", "--param", "SHARED=200000"},
                 {"lessons/copy"}),
            2);
}

TEST_F(Advice, SmallerTilesFillIdleSmsAndTheLastWave) {
  EXPECT_GT(gain("idle_sms", "smaller tiles", trace("a.trace", 33, 8000, kSum),
                 trace("b.trace", 132, 2000, kSum)),
            2);
  EXPECT_GT(gain("tail", "a multiple of the SMs", trace("a.trace", 144, 5500, kSum),
                 trace("b.trace", 132, 6000, kSum)),
            1.5);
}

TEST_F(Advice, MoreWorkInALaunchSpreadsItsOverhead) {
  constexpr int kLaunches = 10;
  EXPECT_GT(kLaunches * gain("overhead", "more in one launch", trace("a.trace", 132, 100, kSum),
                             trace("b.trace", 132, 100 * kLaunches, kSum)),
            2);
}

TEST_F(Advice, OnTheLessonsKernelsSavesAboutWhatWasEstimated) {
  const auto changed = [](const char* name, const char* param) {
    return Words{std::string("lessons/") + name, "--param", param};
  };
  expect_gain("bank_conflict", "Pad", {"lessons/transpose"}, changed("transpose", "PITCH=33"));
  expect_gain("divergence", "same way", {"lessons/if-else"}, changed("if-else", "BIT=5"));
  expect_gain("local_memory", "more registers", {"lessons/spills"},
              changed("spills", "REGISTERS=64"));
  expect_gain("occupancy", "shared memory", changed("copy", "SHARED=200000"), {"lessons/copy"});
  expect_gain("uncoalesced", "neighbouring", changed("copy", "STRIDE=4"), {"lessons/copy"});
}

TEST_F(Advice, LessWorkLiftsTheBoundOfEachUnit) {
  const std::string use = "\nfma.f32 r8, r0, r0, r8";
  const auto reuse = [&](const std::string& advice, int rounds, const std::string& access) {
    expect_gain("bound", advice, 32, {rounds, access + use}, {rounds / 2, access + use + use});
  };
  const std::string wide = "at=0x100000+16*lane+512*warp+16384*block";
  reuse("each loaded value more often", 200, "ld.shared.u32 {r0..r3}, [r20]; at=16*lane");
  reuse("larger tiles", 60, "ld.global.cg.u32 {r0..r3}, [r20.b64]; " + wide);
  reuse("larger tiles", 20, "st.global.u32 [r20.b64], {r0..r3}; " + wide);
  reuse("fewer bytes", 32, "ld.global.cg.u32 {r0..r3}, [r20.b64]; " + wide + "+2162688*i");
  expect_gain("bound", "another pipe", 32, {200, "ex2.approx.f32 r1, r0\nex2.approx.f32 r2, r0"},
              {200, "ex2.approx.f32 r1, r0\nfma.f32 r2, r0, r0, r0"});
  expect_gain("bound", "fewer and wider", 32, {400, "ld.shared.u32 r0, [r20]; at=0"},
              {200, "ld.shared.u32 {r0..r1}, [r20]; at=0"}, {"--set", "lsu.interval=16"});
}

TEST_F(Advice, EachStallHasARemedyThatShortensIt) {
  const std::string sum = std::string(kSum) + "\n";
  const std::string four_sums = times(4, "add.f32 r{0}, r{0}, r9");
  const std::string store = "st.global.u32 [r20.b64], r0; at=0x100000+4*lane+128*warp+4096*block";
  const std::string load = "ld.shared.u32 r{}, [r20]; at=4*lane";
  const std::string use = "add.f32 r8, r8, r{}";
  expect_gain("stall", "independent work", 1, {300, times(16, kSum)}, {300, times(4, four_sums)});
  expect_gain("stall", "Unroll the loop", 1, {4000, kSum}, {500, times(8, kSum)});
  expect_gain("stall", "next values load", 1, {1000, times(1, load) + times(1, use)},
              {250, times(4, load) + times(4, use)});
  expect_gain("stall", "Fence less", 1, {400, store + "\nfence"}, {100, times(4, store) + "fence"});
  expect_gain("stall", "Sleep for less", 1, {20, "nanosleep 1000"}, {20, "nanosleep 250"});
  expect_gain("stall", "more between barriers", 8, {1000, sum + "bar.sync 0"},
              {125, times(8, kSum) + "bar.sync 0"});
  expect_gain("bound", "Unroll less", 1, {1, times(1000, four_sums)}, {250, times(4, four_sums)});
  // A full queue comes with a busy unit, whose finding has the rest of the gain.
  const std::string wide =
      "st.global.u32 [r20.b64], {r0..r3}; at=0x100000+16*lane+512*warp+16384*block";
  EXPECT_GT(gain("stall", "fewer and wider accesses", trace("a.trace", 132, 20, wide, 32),
                 trace("b.trace", 132, 10, wide, 32)),
            1.5);
  const Words short_queues = {"--set", "lsu.sm_queue=1", "--set", "lsu.sub_core_queue=1"};
  EXPECT_GT(
      gain("stall", "wider shared accesses",
           trace("a.trace", 132, 400, "st.shared.u16 [r20], r0; at=2*lane", 32) + short_queues,
           trace("b.trace", 132, 200, "st.shared.u32 [r20], r0; at=4*lane", 32) + short_queues),
      1.5);

  const std::string product =
      "wgmma.m64n64k16.commits.f32.f16 {r24..r55}, ur0.b64, ur2.b64, {r24..r55, 1}\n";
  expect_gain("stall", "next wgmma", 4, {200, product + "wgmma.wait_group 0\n" + times(8, kSum)},
              {200, product + "wgmma.wait_group 1\n" + times(8, kSum)});
  const std::string columns = "tcgen05.ld.32x32b r{0}, ur0, {0}, 0";
  expect_gain("stall", "the next load before", 4, {1000, times(1, columns) + times(1, use)},
              {250, times(4, columns) + times(4, use)}, {"--gpu", "b200"});
}

TEST_F(Advice, IsNotGivenWhereNothingCouldFollowIt) {
  EXPECT_EQ(advice_for(profile({"lessons/textbook"}), "stall"), "");
  const Json findings =
      profile({"lessons/two-of-four", "--set", "sm.count=1", "--set", "sm.gpcs=1"})["findings"];
  EXPECT_EQ(findings.back()["title"], "Bound by the tensor cores' path from the registers");
  EXPECT_EQ(findings.back()["advice"], Json::array());
}

TEST_F(Advice, LinesWithOneCureMakeOneFinding) {
  constexpr int kLines = 6;
  constexpr int kRounds = 100;
  std::string body;
  for (int line = 0; line < kLines; ++line)
    body += fmt::format("ld.shared.u32 r{}, [r9]; at=128*lane\n", line);
  const Json result = profile(trace("a.trace", 132, kRounds, body));
  const Json& merged = result["findings"][0];
  EXPECT_EQ(advice_for(result, "bank_conflict"), merged["advice"].dump());
  EXPECT_THAT(merged["detail"].dump(),
              HasSubstr("at a.trace:8, a.trace:9, a.trace:10 and 2 other places."));
  EXPECT_NEAR(merged["share"].get<double>(),
              31 * kLines * kRounds / result["report"]["active_cycles"].get<double>(), 1e-9);
}

}  // namespace
}  // namespace hgemmsim
