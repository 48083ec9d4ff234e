#include <gmock/gmock.h>

#include <algorithm>

#include "sim/base/platform/files.hpp"
#include "tests/trace/trace_helpers.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::vector<std::uint32_t> pcs_of(const TraceChunk& chunk) {
  std::vector<std::uint32_t> pcs(chunk.events.size());
  std::ranges::transform(chunk.events, pcs.begin(), &TraceEvent::pc);
  return pcs;
}

TEST(TextTrace, TheStoredSampleIsReadAndPrintedAsItIs) {
  const auto trace = open_trace(stored_sample("version-1.trace"));
  EXPECT_EQ(printed(*trace), read_file(stored_sample("version-1.trace")));
  EXPECT_EQ(trace->header().program.files[1], "a \"header\".cuh");
  EXPECT_FALSE(trace->header().derive_control);

  const TraceChunk warp = read_whole_warp(*trace, {0, 0});
  EXPECT_EQ(warp.events[2], (TraceEvent{2, 5, 5, TraceEvent::has_addresses | TraceEvent::ordered}));
  EXPECT_EQ(warp.events[3], (TraceEvent{3, 5, 5, 0, 100}));
  EXPECT_EQ(warp.events[4], (TraceEvent{5, 5, 5}));
  EXPECT_EQ(warp.events[5], (TraceEvent{5, ~5U, ~5U, TraceEvent::arrives, 3 + 16 * 2}));
  EXPECT_EQ(warp.addresses[0][31], 0x11f0);
  EXPECT_EQ(warp.addresses[1][31], 0x400);
}

TEST(TextTrace, InstructionsInPlaceBecomeAProgramWithLoopsAndAnExit) {
  const auto trace = trace_of(R"(
    warp all
      mov.u32 r0, 0
      repeat 2
        add.u32 r0, r0, 1
      end)");
  const Program& program = trace->header().program;
  ASSERT_EQ(program.instructions.size(), 4);
  EXPECT_EQ(instruction_text(program.instructions[2]), "@p0 bra 1");
  EXPECT_EQ(program.instructions[1].listing_line, 6);
  EXPECT_TRUE(trace->header().derive_control);

  const TraceChunk warp = read_whole_warp(*trace, {0, 0});
  EXPECT_THAT(pcs_of(warp), ElementsAre(0, 1, 2, 1, 2, 3));
  EXPECT_EQ(warp.events[2].enabled, kAllLanes);
  EXPECT_EQ(warp.events[4].enabled, 0);
}

TEST(TextTrace, AddressesFollowTheLaneWarpBlockAndRepeats) {
  const auto trace = trace_of(R"(grid 3
    block 64
    warp all
      repeat 2
        repeat 3
          ld.global.u8 r0, [r2.b64]; at=900000 + lane + 100*warp + block*1000 + 10000*i - 2*50000*j
        end
      end)");
  const TraceChunk warp = read_whole_warp(*trace, {2, 1});
  ASSERT_EQ(warp.addresses.size(), 6);
  EXPECT_EQ(warp.addresses[0][7], 902107);
  EXPECT_EQ(warp.addresses[2][7], 702107);
  EXPECT_EQ(warp.addresses[3][7], 912107);
}

TEST(TextTrace, SectionsServeRangesOfWarpsAndBlocks) {
  const auto trace = trace_of(R"(grid 2_000_000_000
    block 40
    program
      nop
      nop
      exit
    end
    warp 1
      2
    warp 0 block 5..1999999999
      1..2
    warp 0 block 0..4
      0..2)");
  EXPECT_THAT(pcs_of(read_whole_warp(*trace, {4, 0})), ElementsAre(0, 1, 2));
  EXPECT_THAT(pcs_of(read_whole_warp(*trace, {5, 0})), ElementsAre(1, 2));
  EXPECT_THAT(read_whole_warp(*trace, {5, 1}).events,
              ElementsAre(Field(&TraceEvent::active, 0xff)));
}

TEST(TextTrace, ChunksEndWhereTheWarpMustWait) {
  const auto trace = trace_of(R"(warp all
      bar.arrive 1, 64
      bar.sync 2, 96
      mov.u32 r0, %clock; timed
      repeat 100
        nop
      end)");
  const auto reader = trace->open_warp({0, 0});
  TraceChunk chunk;
  reader->next(chunk);
  EXPECT_THAT(chunk.events, ElementsAre(Field(&TraceEvent::value, 1 + 16 * 2),
                                        Field(&TraceEvent::value, 2 + 16 * 3)));
  for (const std::size_t events : {std::size_t{1}, kChunkEvents, 201 - kChunkEvents}) {
    EXPECT_FALSE(chunk.finished);
    reader->next(chunk);
    EXPECT_EQ(chunk.events.size(), events);
  }
  EXPECT_TRUE(chunk.finished);
}

TEST(TextTrace, AFilterKeepsOneBlockOrWarp) {
  const auto trace = open_trace(stored_sample("version-1.trace"));
  const std::string text = printed(*trace, {.block = 1, .warp = 0});
  EXPECT_THAT(text, HasSubstr("warp 0 block 1"));
  EXPECT_THAT(text, Not(HasSubstr("warp 1 ")));
  EXPECT_THAT(text, Not(HasSubstr("block 0")));
  EXPECT_THAT([&] { printed(*trace, {.block = 2}); },
              ThrowsMessage<InputError>("there is no block 2; the last is 1"));
}

TEST(TextTrace, HoweverItWasSavedItIsTheSameTrace) {
  const ScratchFolder folder;
  const auto file = folder.path() / "my trace.txt";
  write_file(file,
             "hgemmsim trace 1\nblock 64\nwarp all\nld.shared.u32 r0, [r1]; at=0x400+4*lane\n");
  const std::string clean = printed(*open_trace(file));
  write_file(file,
             "\xEF\xBB\xBFHgemmsim Trace 1 # saved elsewhere\r\nBlock:\t64 \r\nWARP ALL\r\n"
             "\tLD.SHARED.U32 R0,[R1] ; AT = 1_024 + 4 * LANE");
  EXPECT_TRUE(is_trace_file(file));
  EXPECT_EQ(printed(*open_trace(file)), clean);
}

TEST(TextTrace, OneThatIsCutShortAtAnyLineIsRefused) {
  const std::string text = read_file(stored_sample("version-1.trace"));
  for (std::size_t end = text.find('\n'); end + 1 < text.size(); end = text.find('\n', end + 1))
    EXPECT_THROW(parse_text_trace(text.substr(0, end), "a.trace"), InputError) << end;
}

TEST(TextTrace, MistakesAreNamedWithTheirLine) {
  const std::string listing = "program\nld.global.u32 r0, [r2.b64]\nexit\nend\n";
  for (const auto& [lines, message] : std::vector<std::pair<std::string, std::string>>{
           {"gird 2", ":2: unknown key 'gird'"},
           {"grid 2\ngrid 3", ":3: 'grid' is given twice"},
           {"grid 0", ":2: an extent is at least 1"},
           {"block 64, 64, 64", ":2: a block has at most 4096 threads"},
           {"block 64\nwarp 0\nnop", ": warp 1 of block 0 has no events"},
           {"warp 0\nnop\nwarp all\nnop", ":4: warp 0 of block 0 is in two sections"},
           {"warp 1\nnop", ":2: expected a number from 0 to 0"},
           {"warp 0\nrepeat 2\nnop", ":3: this repeat has no 'end'"},
           {"warp 0\nrepeat 2\nend", ":4: the repeat holds no event"},
           {"warp 0\nrepeat 70000\nrepeat 70000", ":4: nested repeats make fewer than 2^32"},
           {"warp 0\nend", ":3: there is no repeat to end"},
           {"warp 0\nexit\nnop", ":4: every lane of this section has exited"},
           {"warp 0\n3", ":3: instructions have numbers only in a trace with a 'program'"},
           {listing + "warp 0\n2", ":7: expected a number from 0 to 1"},
           {listing + "warp 0\n0\n1", ":7: 'ld.global.u32 r0, [r2.b64]' needs its addresses"},
           {listing + "warp 0\n0 at=0", ":6: this section ends before all its lanes have exited"},
           {listing + "warp 0\n1 at=0", ":7: 'exit' accesses no memory here"},
           {listing + "warp 0\n0 at=4*i", ":7: there is no repeat here for 'i' to count"},
           {listing + "warp 0\n0 at=lane*warp",
            ":7: a term of an address has at most one variable"},
           {listing + "warp 0\n0 at=[0,4]", ":7: expected a list of 32 numbers"},
           {listing + "warp 0\n0 at=2*lane\n1",
            ":7: warp 0 of block 0: lane 1 accesses 4 bytes at 0x2"},
           {"warp 0\nnop; mask=0", ":3: no lane of the warp is active"},
           {"block 8\nwarp 0\nnop; mask=0x100", ":4: warp 0 of block 0: no lane of the warp"},
           {"warp 0\nnop; mask=1 on=2", ":3: a lane is on but not active"},
           {"warp 0\nnop; barrier=1", ":3: only bar.sync, bar.arrive and bar.red arrive"},
           {"warp 0\nnop; diverged", ":3: only a branch can diverge"},
           {"warp 0\nnop; ordered", ":3: only an atom"},
           {"warp 0\nexit; timed", ":3: an exit or a barrier cannot be timed"},
           {"warp 0\nbar.sync 16", ":3: a block has barriers 0 to 15"},
           {"warp 0\nwait_counter 6, 0", ":3: wait_counter takes two numbers"},
           {"warp 0\nld.u32 r0", ":3: this instruction needs a memory space"},
           {"warp 0\nld.shared.u32 {r0..r2}, [r4]; at=0", ":3: a lane accesses 1, 2, 4, 8 or 16"},
           {"warp 0\ncp.async.shared.global [r0], [r2]; at=0", "needs its source in at= and its"},
           {"warp 0\nmma.f32.f16 r0, r1, r2, r0", ":3: mma needs a shape"},
           {"warp 0\nnop; pipe=memory", ":3: an instruction cannot be moved"},
       }) {
    const std::string& text = lines;
    EXPECT_THAT([&] { printed(*trace_of(text)); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(TextTrace, AnotherFormatIsRefusedByItsNumber) {
  EXPECT_THAT(
      [] { parse_text_trace("hgemmsim trace 2\n", "a.trace"); },
      ThrowsMessage<InputError>(HasSubstr("has format 2, and this hgemmsim reads format 1")));
  EXPECT_THAT([] { parse_text_trace("# nothing\n", "a.trace"); },
              ThrowsMessage<InputError>("a.trace: the trace is empty"));
}

}  // namespace
}  // namespace hgemmsim
