#include <numeric>
#include <set>

#include "sim/base/error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(GlobalMemory, WritesReachOtherSmsWhenPublishedInSmOrder) {
  Machine m(R"(
    mov.u32 r0, %ctaid.x
    ld.global.u32 r1, [r102.b64]
    add.u32 r2, r0, 10
    st.global.u32 [r102.b64], {r2}
    mad.wide.u32 r4.b64, r0, 4, r102.b64
    st.global.u32 [r4.b64 + 4], {r1})");
  m.launch.grid = {4};
  const auto source = m.source();
  TraceChunk chunk;
  for (const auto& [block, sm] : {std::pair{0, 5}, {1, 2}, {2, 5}}) {
    source->open_block(block, sm)->next(0, chunk);
  }
  EXPECT_EQ(m.data[0], 0U);
  source->publish();
  EXPECT_THAT(std::span(m.data).first(4), ElementsAre(12, 0, 0, 10));
}

TEST(GlobalMemory, AnSmSeesItsOwnWritesOfAnySize) {
  Machine m(R"(
    st.global.u32 [r102.b64], {1, 2, 3, 4}
    st.global.u8 [r102.b64 + 5], {0x80}
    ld.global.u32 {r0, r1}, [r102.b64]
    ld.global.s8 r2, [r102.b64 + 5]
    ld.global.u16 r3, [r102.b64 + 12]
    st.global.u32 [r102.b64 + 16], {r0, r1, r2, r3})");
  EXPECT_THAT(std::span(m.run()).subspan(4, 4), ElementsAre(1, 0x8002, 0xffffff80, 4));
}

TEST(GlobalMemory, ABlockThatWaitsOnAnotherBlocksFlagFinishes) {
  Machine m(R"(
    mov.u32 r0, %ctaid.x
    setp.eq.u32 p0, r0, 1
    @p0 st.global.strong.u32 [r102.b64], {7}
    poll: ld.global.strong.u32 r1, [r102.b64]
    setp.eq.u32 p1, r1, 0
    @p1 bra poll
    atom.global.add.u32 {}, [r102.b64 + 4], r1
    atom.global.inc.u32 r2, [r102.b64 + 8], 1000
    atom.global.max.u32 {}, [r102.b64 + 12], r2)");
  m.launch.grid = {2};
  EXPECT_THAT(std::span(m.run()).first(4), ElementsAre(7, 7 * 64, 64, 63));
}

TEST(UntimedRun, OrdersFlagsAndAtomicsBetweenSmsAlikeOnAnyNumberOfThreads) {
  // Each block takes a ticket. It then waits for the block after it, and passes on one more than
  // that block did.
  const auto run_on = [](int threads) {
    Machine m(R"(
      mov.u32 r0, %ctaid.x
      mad.wide.u32 r2.b64, r0, 8, r102.b64
      atom.global.add.u32 r4, [r102.b64], 1
      st.global.u32 [r2.b64 + 12], {r4}
      poll: ld.global.strong.u32 r1, [r2.b64 + 16]
      setp.eq.u32 p0, r1, 0
      @p0 bra poll
      add.u32 r1, r1, 1
      st.global.strong.u32 [r2.b64 + 8], {r1})");
    m.launch.block = {1};
    m.launch.grid = {12};
    m.data[26] = 100;
    run_untimed(*m.source(), 12, 1000, {.sms = 5, .threads = threads});
    return m.data;
  };
  const std::vector<std::uint32_t> alone = run_on(1);
  EXPECT_EQ(alone[0], 12U);
  EXPECT_EQ(alone[2], 112U);
  std::set<std::uint32_t> tickets;
  for (int block = 0; block < 12; ++block) tickets.insert(alone[2 * block + 3]);
  EXPECT_EQ(tickets.size(), 12U);
  EXPECT_EQ(run_on(3), alone);
}

TEST(Memory, AGenericAccessFindsEachLanesSpace) {
  Machine m(R"(
    st.shared.u32 [0], {1}
    st.local.u32 [0], {r100}
    setp.eq.u32 p0, r100, 0
    setp.eq.u32 p1, r100, 1
    selp.u64 r0.b64, 0x7f0000000000, 0x7f0100000000, p0
    selp.u64 r0.b64, r104.b64, r0.b64, p1
    ld.generic.u32 r2, [r0.b64]
    st.global.u32 [r104.b64], {r2})");
  m.data[1] = 77;
  EXPECT_THAT(std::span(m.run()).first(4), ElementsAre(1, 77, 2, 3));
}

TEST(Memory, AShortCopyReadsOnlyItsBytesAndZeroesTheRest) {
  Machine m(R"(
    st.shared.u32 [0], {9, 9, 9, 9}
    st.shared.u32 [16], {9, 9, 9, 9}
    cp.async.shared.global [0], [r102.b64 + 16], 4
    cp.async.shared.global [16], [r102.b64 + 4096], p0
    ld.shared.u32 {r0, r1}, [0]
    ld.shared.u32 {r2, r3}, [16]
    st.global.u32 [r102.b64], {r0, r1, r2, r3})");
  m.data = {1, 1, 1, 1, 5};
  EXPECT_THAT(m.run(), ElementsAre(5, 0, 0, 0, 5));
}

TEST(Memory, ABlockStartsFromZerosWhateverRanBefore) {
  Machine m(R"(
    ld.shared.u32 r1, [r101]
    iadd3.u32 r0, r0, r1, 1
    st.shared.u32 [r101], {r0}
    st.global.u32 [r104.b64], {r0})");
  m.launch.grid = {3};
  EXPECT_EQ(m.run(1)[0], 1U);
}

TEST(SharedMemory, AWidenedLoadMayPassTheLastVariable) {
  Machine m("ld.shared.u32 {r0..r3}, [32]\nst.global.u32 [r104.b64], {r3}");
  m.program.static_shared_bytes = 44;
  EXPECT_EQ(m.run(1)[0], 0U);
}

TEST(Faults, NameThePlaceTheThreadAndTheAddress) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ld.global.u32 r0, [r104.b64 + 1000]",
       "thread (6, 0, 0) of block (0, 0, 0) reads 4 bytes at 0x10400, which is out of bounds, at "
       "byte 1024 of buffer data"},
      {"st.global.u32 [r104.b64 - 8], {r0}", "8 bytes before buffer data"},
      {"ld.global.u32 {r0, r1}, [r104.b64]",
       "thread (1, 0, 0) of block (0, 0, 0) reads 8 bytes at 0x10004, which is misaligned"},
      {"st.shared.u32 [r101 + 1020], {r0}", "the block's shared memory (1024 bytes"},
      {"ld.local.u32 r0, [16]", "the thread's local memory"},
      {"cp.async.shared.global [0], [r102.b64 + 1024]", "out of bounds"},
      {"trap", "traps"},
      {"self: bra self", "hangs"},
      {"ret 16", "follows no call"},
      {"bar.sync 16", "barrier 16"},
  };
  for (const auto& [code, message] : cases) {
    for (const Values values : {Values::all, Values::for_timing}) {
      Machine m(code);
      m.program.files = {"bug.cu"};
      m.program.instructions[Machine::kFirstPc].source = {0, 12};
      EXPECT_THAT([&] { m.trace(values); },
                  ThrowsMessage<KernelFault>(AllOf(HasSubstr("bug.cu:12: "), HasSubstr(message))));
    }
  }
}

TEST(Faults, EveryInstructionThatCannotRunIsListedBeforeTheRun) {
  Machine m("fma.u32 r0, r0, r0, r0\nmov.u32 r0, c[5][0]\nadd.f32 r0, r0");
  for (const Values values : {Values::all, Values::for_timing}) {
    EXPECT_THAT([&] { m.source(values); }, ThrowsMessage<InputError>(AllOf(
                                               HasSubstr("this type"), HasSubstr("constant bank 5"),
                                               HasSubstr("lacks an operand"))));
  }
}

TEST(TimingOnly, FollowsAnIndexThroughEveryKindOfMemoryAndAShuffle) {
  Machine m(R"(
    ld.global.u32 r0, [r104.b64]
    mul.lo.u32 r0, r0, 8
    st.shared.u32 [r101], {r0}
    ld.shared.u32 r1, [r101]
    st.local.u32 [4], {r1}
    ld.local.u32 r2, [4]
    shfl.bfly.u32 r3, r2, 1, 31
    ld.shared.u32 r4, [r3])");
  std::iota(m.data.begin(), m.data.end(), 0);
  EXPECT_TRUE(needs_global_data(m.program, Values::for_timing));
  const TraceChunk timed = m.trace(Values::for_timing);
  EXPECT_EQ(timed.addresses.back()[2], 24U);
  EXPECT_EQ(timed.addresses, m.trace().addresses);
  EXPECT_EQ(timed.events, m.trace().events);
}

TEST(TimingOnly, SkipsDataEvenInARegisterThatLaterHoldsAGuardedAddress) {
  Machine m(R"(
    ld.global.u32 r0, [r104.b64]
    setp.lt.u32 p0, r100, 4
    @p0 mov.u32 r0, 8
    @p0 ld.shared.u32 r1, [r0]
    st.global.u32 [r104.b64], {r1})");
  EXPECT_FALSE(needs_global_data(m.program, Values::for_timing));
  EXPECT_TRUE(needs_global_data(m.program, Values::all));
  m.program.instructions[Machine::kFirstPc + 3].guard.invert = true;
  EXPECT_TRUE(needs_global_data(m.program, Values::for_timing));
}

TEST(TimingOnly, AGuardThatChangesNoLongerHidesTheOldValue) {
  const Machine m(R"(
    ld.global.u32 r0, [r104.b64]
    @p0 mov.u32 r0, 8
    setp.lt.u32 p0, r100, 4
    @p0 ld.shared.u32 r1, [r0])");
  EXPECT_TRUE(needs_global_data(m.program, Values::for_timing));
}

}  // namespace
}  // namespace hgemmsim::test
