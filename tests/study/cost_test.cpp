// The area and the energy of changed hardware, and the studies that hold them fixed.
#include <fmt/format.h>

#include "sim/base/csv.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/config/scaling.hpp"
#include "sim/report/energy.hpp"
#include "tests/doc_figures.hpp"
#include "tests/study/key_probes.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

double area_with(const Words& settings) { return area_of(load_gpu("h100", settings)).total_mm2; }
EnergyConfig energy_with(const Words& settings) {
  return scaled_energy(load_gpu("h100", settings));
}

TEST(Area, FollowsEachLaw) {
  const AreaConfig keys = load_gpu("h100").area;
  const double base = area_with({});
  EXPECT_NEAR(area_with({"tensor.units=2"}) - base, keys.tensor_cores, 1e-6);
  EXPECT_NEAR(area_with({"sm.issue_width=2"}) - base, keys.schedulers / 2, 1e-6);
  EXPECT_NEAR(area_with({"dram.bus_width=2x"}) - base, keys.dram_interface, 1e-6);
  EXPECT_NEAR(area_with({"l2.size=2x", "l2.slices=2x"}) - base, keys.l2, 1e-6);
  EXPECT_NEAR(area_with({"shared.banks=128"}) - base, 0.45 * keys.l1, 1e-6);
  EXPECT_EQ(area_with({"l2.latency=9"}), base);
  EXPECT_EQ(area_of(load_gpu("v100")).total_mm2, 0);
}

// No die was used to set a coefficient. All are made in the H100's process.
TEST(Area, HasTheStatedErrorsAgainstWholeDies) {
  Words as_h100 = {"scaling.reference=h100"};
  GpuConfig h100 = load_gpu("h100");
  for (const Key& key : keys_of(h100)) {
    if (key.name.starts_with("area.")) as_h100.push_back(key.name + "=" + value_text(key));
  }
  const auto expect_die = [&](const std::string& die, double mm2, const std::string& gpu,
                              const Words& settings) {
    const double area = area_of(load_gpu(gpu, as_h100 + settings)).total_mm2;
    expect_figure("energy.md", die, area);
    expect_figure("energy.md", die + " error", 100 * (area / mm2 - 1));
  };
  expect_die("GH100", 814, "h100",
             {"sm.count=144", "l2.size=60MiB", "l2.slices=96", "dram.bus_width=6144"});
  expect_die("AD102", 608, "rtx4090", {"sm.count=144", "sm.gpcs=12", "l2.size=96MiB"});
  expect_die("AD104", 295, "l4", {"sm.count=60"});
  expect_die("GB202", 750, "rtx5090", {"sm.count=192", "sm.gpcs=12", "l2.size=128MiB"});
}

TEST(ScaledEnergy, FollowsVoltageClockAndSize) {
  const EnergyConfig base = energy_with({});
  EXPECT_EQ(base.idle_watts, load_gpu("h100").energy.idle_watts);
  EXPECT_NEAR(energy_with({"power.voltage=1.1"}).instruction / base.instruction, 1.21, 1e-9);
  EXPECT_NEAR(energy_with({"clocks.sm=2x"}).tensor_multiply_add / base.tensor_multiply_add,
              std::pow(2, 1.5), 1e-9);
  EXPECT_NEAR(energy_with({"sm.registers=4x"}).register_access / base.register_access, 2, 1e-9);
  EXPECT_NEAR(energy_with({"shared.banks=2x"}).wavefront / base.wavefront, 2, 1e-9);
  EXPECT_GT(energy_with({"sm.count=2x"}).idle_watts, 1.2 * base.idle_watts);
  EXPECT_GT(leakage_watts(load_gpu("h100", {"l2.size=4x"})), 1.2 * leakage_watts(load_gpu("h100")));
}

using CostStudy = Cli;

TEST_F(CostStudy, AFileKeepsTheCoefficientsThatItSetsItself) {
  write_file(path("own.yaml"), "extends: h100\nclocks.sm: 2x\nenergy.instruction: 50");
  const EnergyConfig own = scaled_energy(load_gpu(path("own.yaml")));
  EXPECT_EQ(own.instruction, 50);
  EXPECT_EQ(own.wavefront, energy_with({"clocks.sm=2x"}).wavefront);
  EXPECT_GT(scaled_energy(load_gpu(path("own.yaml"), {"clocks.sm=2x"})).instruction, 100);
}

TEST_F(CostStudy, AGpuSaysWhichCoefficientsItLacks) {
  const Words run = {"run", "wmma", "--mnk", "64", "--gpu", "v100"};
  EXPECT_THAT(output_of(run), testing::HasSubstr("v100 has no energy coefficients"));
  EXPECT_THAT(hgemmsim(run + Words{"--set", "energy.dram_byte=100"}).errors,
              testing::HasSubstr("only some of the energy keys"));
}

std::vector<nlohmann::json> rows_of(const std::string& lines) {
  std::vector<nlohmann::json> rows;
  for (const std::string_view line : split(trim(lines), '\n'))
    rows.push_back(nlohmann::json::parse(line));
  return rows;
}

TEST_F(CostStudy, TheFastestDesignIsNeitherTheSmallestNorTheMostFrugal) {
  const auto rows = rows_of(
      output_of({"sweep", "persistent", "--mnk", "256x256x1024", "--set", "sm.count=2", "--warm",
                 "--vary", "tensor.units=1,8", "--vary", "clocks.sm=1x,2x", "--jsonl", "-"}));
  const auto least = [&](const char* column) {
    return std::ranges::min(rows, {}, [&](const nlohmann::json& row) {
      return row["columns"][column].get<double>();
    })["point"];
  };
  EXPECT_EQ(least("time_us"), 4);
  EXPECT_NE(least("energy_uj"), 4);
  EXPECT_EQ(least("area_mm2"), 1);
  EXPECT_EQ(rows[0]["pareto"], true);
}

TEST_F(CostStudy, AKeyIsFittedToTheAreaAndALargerDesignIsRefused) {
  const Words sweep = {"sweep", "naive", "--mnk", "8", "--jsonl", "-"};
  const auto rows = rows_of(output_of(
      sweep + Words{"--max-area", "1.1x", "--vary", "sm.count=fit,200", "--column", "sm.count"}));
  const int sms = rows[0]["columns"]["sm.count"];
  EXPECT_LE(area_with({fmt::format("sm.count={}", sms)}), 1.1 * area_with({}));
  EXPECT_GT(area_with({fmt::format("sm.count={}", sms + 2)}), 1.1 * area_with({}));
  EXPECT_EQ(rows[1]["status"], "refused");
  EXPECT_THAT(rows[1]["reason"].get<std::string>(), testing::HasSubstr("over the limit"));

  const Words overridden = {"--max-area", "700mm2",       "--set",    "sm.count=fit",
                            "--vary",     "sm.count=100", "--column", "sm.count"};
  EXPECT_EQ(rows_of(output_of(sweep + overridden))[0]["columns"]["sm.count"], 100);

  expect_refusal(2, sweep + Words{"--total", "tflops"}, {"cannot be added up"});
  expect_refusal(2, sweep + Words{"--vary", "sm.count=fit"}, {"needs --max-area"});
  expect_refusal(2, sweep + Words{"--max-area", "large"}, {"neither an area"});
  expect_refusal(2, sweep + Words{"--max-area", "700", "--gpu", "v100"}, {"no area coefficients"});
  expect_refusal(2, sweep + Words{"--max-area", "700", "--vary", "dram.queue=fit"}, {"no law"});
  expect_refusal(2, sweep + Words{"--total", "time_us", "--over", "size"}, {"no axis 'size'"});
}

TEST_F(CostStudy, AChartKeepsLabelsAsText) {
  write_file(path("study.yaml"),
             "kernels: [naive]\nshapes: [8x8x8, 16x8x8]\ntotal: cycles\n"
             "vary: {design: [{name: '<b>&'}, {name: slow, l2.latency: 4x}]}");
  EXPECT_THAT(output_of({"sweep", "study.yaml", "--svg", "chart.svg"}),
              testing::HasSubstr("Totals over shape"));
  EXPECT_THAT(read_file(path("chart.svg")), testing::HasSubstr("&lt;b&gt;&amp;"));
}

using StudyRow = std::map<std::string, std::string>;

std::vector<StudyRow> read_rows(const std::filesystem::path& file) {
  const std::vector<CsvRecord> lines = read_csv(read_file(file));
  std::vector<StudyRow> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t cell = 0; cell < lines[row + 1].cells.size(); ++cell)
      rows[row][lines[0].cells[cell]] = lines[row + 1].cells[cell];
  }
  return rows;
}

// The whole study takes minutes, so its results are stored. HGEMMSIM_THOROUGH runs all its points,
// and with HGEMMSIM_UPDATE_GOLDEN as well, it stores them.
TEST_F(CostStudy, OfALlamaLayerStillGivesItsStoredResults) {
  const std::string stem = source("configs/what-if/studies/llama-area");
  output_of(Words{"sweep", stem + ".yaml", "--csv", "rows.csv", "--svg", "chart.svg"} +
            (thorough() ? Words{} : Words{"--sample", "4"}));
  if (thorough() && !environment_value("HGEMMSIM_UPDATE_GOLDEN").empty()) {
    write_file(stem + ".csv", read_file(path("rows.csv")));
    write_file(source("docs/images/llama-area.svg"), read_file(path("chart.svg")));
  }
  std::map<std::string, std::string> stored;
  for (const StudyRow& row : read_rows(stem + ".csv"))
    stored[row.at("command")] = row.at("sustained_us");
  for (const StudyRow& row : read_rows(path("rows.csv")))
    EXPECT_EQ(row.at("sustained_us"), stored[row.at("command")]) << row.at("command");
}

TEST_F(CostStudy, OfALlamaLayerHasThoseResultsOnItsPage) {
  constexpr std::size_t kGemms = 4;
  constexpr std::size_t kSchedules = 3;
  const std::vector<StudyRow> rows = read_rows(source("configs/what-if/studies/llama-area.csv"));
  const std::size_t designs = rows.size() / kGemms / kSchedules / 2;
  const auto total = [&](std::size_t design, const char* column) {
    double sum = 0;
    for (std::size_t gemm = 0; gemm < kGemms; ++gemm) {
      double least = INFINITY;
      for (std::size_t schedule = 0; schedule < kSchedules; ++schedule)
        least = std::min(
            least, std::stod(rows[(design * kSchedules + schedule) * kGemms + gemm].at(column)));
      sum += least;
    }
    return sum;
  };
  for (std::size_t design = 0; design < 2 * designs; ++design) {
    const std::size_t first = design / designs * designs;
    const std::string name =
        fmt::format("{} {}", design < designs ? "prefill" : "decode", design % designs);
    if (design < designs)
      expect_figure("area-study.md", fmt::format("area {}", design),
                    total(design, "area_mm2") / kGemms);
    for (const auto& [suffix, column] :
         {std::pair{"", "sustained_us"}, {" burst", "back_to_back_us"}})
      expect_figure(
          "area-study.md", name + suffix,
          design == first ? total(first, column) : total(first, column) / total(design, column));
  }
}

}  // namespace
}  // namespace hgemmsim
