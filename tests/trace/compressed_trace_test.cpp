#include "sim/trace/compressed_trace.hpp"

#include <gmock/gmock.h>

#include <random>

#include "sim/trace/recorder.hpp"
#include "tests/trace/trace_helpers.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kMixedProgram = R"(
    ld.global.u8 r0, [r2.b64]
    cp.async.shared.global [r0], [r2.b64]; bytes=1
    @p0 bra 0
    nanosleep r0
    exit)";

/// Events of kMixedProgram that are sometimes predictable and sometimes not.
TraceChunk random_events(const EventRules& rules, int count) {
  std::mt19937_64 random(7);
  TraceChunk chunk{.finished = true};
  for (int i = 0; i < count; ++i) {
    const std::uint32_t pc = random() % 4 == 0 ? random() % 4 : i % 4;
    const LaneMask active = random() % 4 == 0 ? random() | 4 : kAllLanes;
    const std::array<LaneMask, 4> masks = {active, active, 0, static_cast<LaneMask>(random())};
    TraceEvent event = rules[pc].usual_event(pc, active, active & masks[random() % 4]);
    if (pc == 2 && random() % 2 == 0) event.flags |= TraceEvent::diverged;
    if (pc == 3) event.value = random();
    chunk.events.push_back(event);
    for (int entry = 0; event.enabled != 0 && entry < rules[pc].address_count(); ++entry) {
      const std::uint64_t base = random() % 4 == 0 ? random() : 64 * i;
      const std::uint64_t stride = random() % 50;
      LaneAddresses& addresses = chunk.addresses.emplace_back();
      for (int lane = 0; lane < kWarpSize; ++lane)
        addresses[lane] = stride == 0 ? random() : base + (stride - 9) * lane;
    }
  }
  chunk.events.push_back({4, kAllLanes, kAllLanes});
  return chunk;
}

void expect_same_events(const TraceChunk& read, const TraceChunk& written,
                        const EventRules& rules) {
  ASSERT_TRUE(read.events == written.events);
  ASSERT_EQ(read.addresses.size(), written.addresses.size());
  std::size_t entry = 0;
  for (const TraceEvent& event : written.events) {
    for (int i = 0; event.enabled != 0 && i < rules[event.pc].address_count(); ++i, ++entry) {
      for_each_bit(event.enabled, [&](int lane) {
        ASSERT_EQ(read.addresses[entry][lane], written.addresses[entry][lane]);
      });
    }
  }
}

class CompressedTraceTest : public testing::Test {
 protected:
  /// Records a replay of `trace`, taking the blocks and warps forwards or backwards.
  std::string record(const TraceFile& trace, bool backwards) const {
    const auto replay = make_replay(trace, trace.header().program);
    Recorder recorder(*replay);
    const int blocks = trace.header().launch.grid.count();
    const int warps = trace.header().launch.warps_per_block();
    for (int i = 0; i < blocks; ++i) {
      const auto block = recorder.open_block(backwards ? blocks - 1 - i : i, 0);
      for (int j = 0; j < warps; ++j) {
        for (TraceChunk chunk; !chunk.finished;) block->next(backwards ? warps - 1 - j : j, chunk);
      }
    }
    recorder.save(file, {}, DivergenceModel::stack);
    return read_file(file);
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "a.trace.zst";
};

TEST_F(CompressedTraceTest, TheStoredSampleHoldsTheSameTraceAsTheTextOne) {
  EXPECT_EQ(printed(*open_trace(stored_sample("version-1.trace.zst"))),
            read_file(stored_sample("version-1.trace")));
}

TEST_F(CompressedTraceTest, AnyEventsComeBackFromBothForms) {
  const TraceHeader header{.program = parse_program(kMixedProgram), .launch = {.block = {32}}};
  const EventRules rules = event_rules(header.program);
  const TraceChunk events = random_events(rules, 10'000);
  CompressedWriter writer(header.program, header.launch);
  CompressedWriter::Warp(writer, {0, 0}).add(events);
  writer.save(header, file);

  const auto trace = open_trace(file);
  expect_same_events(read_whole_warp(*trace, {0, 0}), events, rules);
  const auto text = parse_text_trace(printed(*trace), "a.trace");
  expect_same_events(read_whole_warp(*text, {0, 0}), events, rules);

  const std::string from_one_chunk = read_file(file);
  save_compressed(*text, file);
  EXPECT_TRUE(read_file(file) == from_one_chunk);
}

TEST_F(CompressedTraceTest, ALoopCostsNextToNothing) {
  save_compressed(*trace_of(R"(warp all
      repeat 100_000
        ld.global.u32 r0, [r2.b64]; at=0x10000 + 4096*i + 4*lane
        st.shared.u32 [r1], r0; at=4*lane
      end)"),
                  file);
  EXPECT_LT(std::filesystem::file_size(file), 2000);
  const TraceChunk warp = read_whole_warp(*open_trace(file), {0, 0});
  EXPECT_EQ(warp.events.size(), 300'001);
  EXPECT_EQ(warp.addresses[199'998][3], 0x10000 + 4096 * 99'999 + 12);
}

TEST_F(CompressedTraceTest, TheBytesDoNotDependOnTheOrderOfRecording) {
  const auto trace = open_trace(stored_sample("version-1.trace"));
  EXPECT_EQ(record(*trace, false), record(*trace, true));
}

TEST_F(CompressedTraceTest, TheRecorderNotesWhatTheEventsDependOn) {
  const auto header_after = [&](const std::string& line) {
    record(*trace_of("warp all\n" + line), false);
    return open_trace(file)->header();
  };
  for (const char* line :
       {"mov.u32 r0, %clock; timed", "mov.u32 r0, %smid", "atom.shared.add.u32 r0, [r1], r2; at=0"})
    EXPECT_TRUE(header_after(line).depends_on_time) << line;
  for (const char* line : {"mov.u32 r0, %tid.x", "atom.shared.add.u32 {}, [r1], r2; at=0"})
    EXPECT_FALSE(header_after(line).depends_on_time) << line;
  EXPECT_EQ(header_after("@p0 bra 0; on=0").divergence, std::nullopt);
  EXPECT_EQ(header_after("@p0 bra 0; on=1 diverged").divergence, DivergenceModel::stack);
}

TEST_F(CompressedTraceTest, OneOfAnyOtherLengthIsRefusedOnOpening) {
  const std::string bytes = read_file(stored_sample("version-1.trace.zst"));
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    write_file(file, bytes.substr(0, length));
    EXPECT_THROW(open_trace(file), InputError) << length;
  }
  write_file(file, bytes + '\0');
  EXPECT_THROW(open_trace(file), InputError);
}

TEST_F(CompressedTraceTest, AChangedByteIsRefusedOnOpeningUnlessItChangesNothing) {
  const std::string bytes = read_file(stored_sample("version-1.trace.zst"));
  const std::string text = read_file(stored_sample("version-1.trace"));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1 << at % 8;
    write_file(file, changed);
    std::unique_ptr<TraceFile> trace;
    try {
      trace = open_trace(file);
    } catch (const InputError&) {
      continue;
    }
    EXPECT_EQ(printed(*trace), text) << at;
  }
}

TEST(EventDecoder, NoBytesTakeItOutsideTheProgram) {
  const EventRules rules = event_rules(parse_program(kMixedProgram));
  const AccessSites sites(rules);
  std::mt19937 random(3);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string bytes(1 + random() % 60, '\0');
    for (char& byte : bytes) byte = random() % (random() % 2 == 0 ? 3 : 256);
    EventDecoder decoder(rules, sites);
    decoder.refill(bytes);
    TraceChunk chunk;
    try {
      while (!decoder.is_empty()) decoder.append(chunk);
    } catch (const BadEventCode&) {
      ++refused;
    }
    for (const TraceEvent& event : chunk.events) ASSERT_LT(event.pc, rules.size());
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace hgemmsim
