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
    return slow["report"]["cycles"].get<double>() /
           profile(after)["report"]["cycles"].get<double>();
  }

  /// A launch of one-warp blocks, of which an SM holds one.
  Words trace(const std::string& name, int blocks, int rounds, const std::string& body) {
    write_file(path(name),
               fmt::format("hgemmsim trace 1\ngrid {}\nshared_bytes 200000\nlocal_bytes 16\n"
                           "warp all\nrepeat {}\n{}\nend\n",
                           blocks, rounds, body));
    return {name};
  }

  static Words tile_copies(const std::string& flag) {
    return {source("tests/analysis/data/advice.yaml"), "--mnk", "512,512,256", "--flag=" + flag};
  }

  static constexpr const char* kSum = "add.f32 r0, r0, r1";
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
