#include "sim/report/report.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using testing::Not;

/// A made-up run with round figures.
Report sample_report() {
  Report report{.name = "sample",
                .params = {{"M", 64}, {"alpha", 0.5}},
                .operations = 2e9,
                .gpu = load_gpu("h100"),
                .program = parse_program("nop\nld.shared.u32 r0, [r1]; line=12\nexit")};
  report.program.files = {"src/tile.cu"};
  report.occupancy = {.blocks_per_sm = 2, .warps_per_sm = 16, .limiter = "shared_memory"};
  Statistics& statistics = report.statistics;
  statistics.cycles = 20'000;
  statistics.time_us = 10;
  statistics.counters = {.warp_instructions = 100,
                         .tensor_multiply_adds = 1,
                         .warp_cycles = 450,
                         .shared_accesses = 5,
                         .shared_wavefronts = 40,
                         .shared_wavefronts_ideal = 5,
                         .l2_hit_sectors = 3,
                         .l2_miss_sectors = 1,
                         .dram_read_bytes = 20'000};
  statistics.warp_cycles[static_cast<int>(Stall::selected)] = 100;
  statistics.warp_cycles[static_cast<int>(Stall::barrier)] = 350;
  statistics.instructions = {{}, {.shared_wavefronts = 40, .shared_wavefronts_ideal = 5}, {}};
  return report;
}

TEST(Figures, AreRoundedForReading) {
  EXPECT_EQ(three_digits(0.012345), "0.0123");
  EXPECT_EQ(three_digits(9.996), "10.0");
  EXPECT_EQ(three_digits(99.96), "100");
  EXPECT_EQ(three_digits(1234.5), "1,235");
  EXPECT_EQ(byte_size(512), "512 B");
  EXPECT_EQ(byte_size(40 << 20), "40.0 MiB");
  EXPECT_EQ(duration(1234), "1.23 ms");
  EXPECT_EQ(bar(0.5, 4), "■■··");
  EXPECT_EQ(bar(7, 2), "■■");
  EXPECT_EQ(lane_ranges(0xc000010f), "0-3, 8, 30-31");
}

TEST(Figures, RowsWrapByWhatIsSeen) {
  EXPECT_EQ(hanging_row("\033[1mab\033[0m", "µs µs µs", 4, 9), "\033[1mab\033[0m  µs µs\n    µs\n");
  EXPECT_EQ(hanging_row("abcdef", "x", 4, 9), "abcdef\n    x\n");
}

TEST(JsonReport, DerivesItsFiguresFromTheCounts) {
  const auto json = nlohmann::json::parse(json_report(sample_report()));
  EXPECT_EQ(json["format_version"], 1);
  EXPECT_EQ(json["params"].dump(), R"({"M":64,"alpha":0.5})");
  EXPECT_EQ(json["throughput"]["tflops"], 200);
  EXPECT_EQ(json["throughput"]["peak_of"], "tensor");
  EXPECT_EQ(json["warp_stalls"]["barrier"], 3.5);
  EXPECT_EQ(json["memory"]["l2_hit_rate"], 0.75);
  EXPECT_EQ(json["memory"]["dram_gb_per_s"], 2);
  EXPECT_EQ(json["memory"]["worst_bank_conflict"]["place"], "tile.cu:12");
  EXPECT_EQ(json["counter_definitions"]["dram_read_bytes"]["unit"], "bytes");
  EXPECT_EQ(json["counter_definitions"]["dram_read_bytes"]["nsight_metric"],
            "dram__bytes_read.sum");
}

TEST(JsonReport, LeavesOutWhatIsNotKnown) {
  Report report = sample_report();
  report.operations.reset();
  const auto json = nlohmann::json::parse(json_report(report));
  EXPECT_FALSE(json.contains("check"));
  EXPECT_FALSE(json.contains("throughput"));
  EXPECT_FALSE(json["memory"].contains("l1_hit_rate"));
  EXPECT_FALSE(json["counter_definitions"]["branches"].contains("nsight_metric"));
}

TEST(JsonReport, TakesANameThatIsNotUtf8) {
  Report report = sample_report();
  report.name = "caf\xe9";
  EXPECT_TRUE(nlohmann::json::accept(json_report(report)));
}

TEST(TextReport, PointsAtTheWorstBankConflict) {
  const std::string text = text_report(sample_report(), false);
  EXPECT_THAT(text, HasSubstr("40 wavefronts, 5 ideal: 35 lost to bank conflicts"));
  EXPECT_THAT(text, HasSubstr("8-way, at tile.cu:12: ld.shared.u32 r0, [r1]"));
  EXPECT_THAT(text, HasSubstr("limited by shared memory"));
  EXPECT_THAT(text, HasSubstr("not checked"));
}

TEST(TextReport, ColourChangesNothingElse) {
  std::string coloured = text_report(sample_report(), true);
  EXPECT_THAT(coloured, HasSubstr("\033["));
  for (std::size_t at = 0; (at = coloured.find('\033')) != std::string::npos;)
    coloured.erase(at, coloured.find('m', at) + 1 - at);
  EXPECT_EQ(coloured, text_report(sample_report(), false));
}

TEST(TextReport, FitsAScreenWithLargeFiguresAndNeverDividesByZero) {
  Report report = sample_report();
  report.settings.assign(6, "crossbar.sm_read_bytes_per_cycle=128");
  report.statistics.utilisation.pipes.fill(1);
  report.statistics.warp_cycles.fill(99'999);
  report.statistics.counters.shared_wavefronts = 1ULL << 60;
  const std::string text = text_report(report, false);
  EXPECT_LE(split(text, '\n').size(), 36);
  for (const std::string_view line : split(text, '\n'))
    EXPECT_NE(padded(std::string(line), 101), line);

  report.statistics = {};
  EXPECT_THAT(text_report(report, false), Not(testing::ContainsRegex("nan|inf")));
}

}  // namespace
}  // namespace hgemmsim
