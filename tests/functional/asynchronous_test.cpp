#include "sim/isa/tensor_map.hpp"
#include "tests/expect_error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using testing::HasSubstr;

/// Thread 0, for which p0 holds, sets up an mbarrier at 0 that expects one arrival.
Machine with_mbarrier(const std::string& text) {
  return Machine("setp.eq.u32.pred p0, r100, 0\n@p0 mbarrier.init.shared [0], 1\nbar.sync 0\n" +
                 text);
}

constexpr const char* kAwaitPhase = "again: mbarrier.try_wait.shared p1, [0], 0\n@!p1 bra again\n";

TEST(TensorCopy, FillsWhatIsOutOfBoundsAndSwizzlesByAddress) {
  Machine machine = with_mbarrier(
      std::string("@p0 mbarrier.arrive.shared [0], 1, 64\n"
                  "@p0 cp.tensor.shared.global [128], [r102.b64 + 512], 0, _, 4, 0xffffffff\n") +
      kAwaitPhase + "ld.shared.u32 r0, [r101 + 128]\nst.global.u32 [r104.b64], r0");
  for (std::uint32_t i = 0; i < 12; ++i) machine.data[64 + i] = 100 + i;
  const TensorMapBytes map = encode_tensor_map({.address = kDataAddress + 256,
                                                .type = Type::u32,
                                                .rank = 2,
                                                .dims = {10, 1},
                                                .strides = {0, 48},
                                                .box = {8, 2},
                                                .swizzle = 32});
  std::memcpy(&machine.data[128], map.data(), map.size());
  EXPECT_TRUE(needs_global_data(machine.program, Values::for_timing));
  machine.run();
  EXPECT_THAT(std::span(machine.data).first(16),
              testing::ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 108, 109, 0, 0, 104, 105, 106, 107));
}

TEST(MbarrierWait, LetsAnotherPathOfItsWarpArrive) {
  for (const char* guard : {"@p0", "@!p0"}) {
    Machine machine = with_mbarrier(
        std::string(guard) + " bra other\n" + kAwaitPhase +
        "st.global.u32 [r104.b64], 7\nexit\nother: mbarrier.arrive.shared.once [0], 1");
    EXPECT_EQ(machine.run()[0] + machine.data[1], 7) << guard;
  }
}

TEST(ClusterMemory, IsReachedByAMappedAddress) {
  Machine machine(
      "mov.u32 r0, %cluster_ctarank\nmov.u32 r1, %ctaid.x\nst.shared.u32 [8], r1\n"
      "cluster.arrive\ncluster.wait\nshl.u32 r0, r0, 24\nxor.u32 r0, r0, 0x81000008\n"
      "ld.shared.u32 r2, [r0]\ncluster.arrive\ncluster.wait\n"
      "mad.wide.u32 r4.b64, r1, 4, r102.b64\nst.global.u32 [r4.b64], r2");
  machine.launch.grid = {4};
  machine.launch.cluster = {2};
  EXPECT_THAT(std::span(machine.run(1)).first(4), testing::ElementsAre(1, 0, 3, 2));
}

TEST(AsynchronousMistakes, NameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {std::string("@p0 mbarrier.arrive.shared [0], 1, 48\n") + kAwaitPhase,
       "lacks 0 of 1 arrivals and 48 bytes"},
      {std::string("@p0 mbarrier.arrive.shared [0], 1, 16\n"
                   "@p0 cp.bulk.shared.global [16], [r102.b64], 0, _, 2\n") +
           kAwaitPhase,
       "has received 16 more bytes than it was told to expect"},
      {"again: mbarrier.test_wait.shared p1, [8], 0\n@!p1 bra again", "which was not initialised"},
      {"mbarrier.init.shared [8], 0", "a count that is not from 1"},
      {"mbarrier.arrive.shared [4], 1", "not a multiple of 8"},
      {"mbarrier.arrive.shared [0x81000000], 1", "its cluster's last rank is 0"},
      {"@p0 mbarrier.arrive.shared [0], 2", "whose phase lacks only 1 of 1 arrivals"},
      {"@p0 mbarrier.arrive.shared [8], 1", "it was not initialised"},
      {"@p0 mbarrier.arrive.shared [0], 0, 0x100000", "a transaction count of 1048576 bytes"},
      {"cp.bulk.shared.global [16], [r102.b64 + 1008], 0, _, 2", "at byte 1008 of buffer data"},
      {"cp.bulk.shared.global [1008], [r102.b64], 0, _, 2", "at byte 1008 of the block's shared"},
      {"cp.bulk.shared.global [16], [r102.b64], 0, 3, 2", "multicasts to 0x3 in a cluster of 1"},
      {"cp.tensor.shared.global [128], [r102.b64], 0, _, 0", "finds no tensor map at 0x10000"},
      {"wgmma.m64n8k16.f32.f16 {r0..r3}, {r4..r7}, 0.b64, {r0..r3, 1}", "needs all four warps"},
      {"@p0 wgmma.m64n8k16.f32.f16 {r0..r3}, {r4..r7}, 0.b64, {r0..r3, 1}", "needs all 32 lanes"}};
  for (const auto& test : cases) {
    EXPECT_THAT(message_of<KernelFault>([&] { with_mbarrier(test.first).run(); }),
                HasSubstr(test.second));
  }
}

}  // namespace
}  // namespace hgemmsim::test
