#include <fmt/format.h>

#include <set>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "sim/config/keys.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"
#include "validate/calibration/calibrate.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

TEST(SolveFor, FindsTheValueOfARisingOrAFallingReading) {
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 45, [](double latency) { return latency + 12; }), 33);
  EXPECT_NEAR(solve_for({120, 1, 1000, false}, 8, [](double rate) { return 512 / rate; }), 64, 0.5);
  EXPECT_EQ(solve_for({0, 0, 1000, true}, 19, [](double added) { return 14 + added; }), 5);
}

TEST(SolveFor, KeepsAValueThatIsRightOrThatExplainsNothing) {
  EXPECT_EQ(solve_for({200, 1, 1000, true}, 201, [](double value) { return value; }), 200);
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 90, [](double) { return 30.0; }), 20);
  EXPECT_EQ(solve_for({20, 1, 1000, true}, 90, [](double value) { return 30 + value / 100; }), 20);
}

TEST(Microbenchmarks, EachHasANameOfItsOwnAReadingAndARealKey) {
  GpuConfig gpu = load_gpu("h100");
  const std::vector<Key> keys = keys_of(gpu);
  const std::vector<Readings> stored = {load_readings("h100"), load_readings("H200")};
  std::set<std::string> names;
  for (const Microbenchmark& next : load_microbenchmarks({})) {
    EXPECT_TRUE(names.insert(next.name).second) << next.name;
    EXPECT_EQ(stored[0].values.contains(next.name) || stored[1].values.contains(next.name),
              has_features_for(stored[0].device, next.launch))
        << next.name;
    EXPECT_TRUE(next.key.empty() || std::ranges::count(keys, next.key, &Key::name) == 1)
        << next.key;
  }
}

/// How a `measured` label names a microbenchmark: "pipes/mma_rate", or "hopper/7" for a reading.
std::string label_of(const Microbenchmark& benchmark) {
  const std::string workload(split(benchmark.name, ' ').front());
  for (const std::string& param : benchmark.launch.overrides) {
    if (param.starts_with("kernel=")) return workload + "/" + param.substr(param.find('=') + 1);
  }
  return workload + "/" + std::to_string(benchmark.element);
}

/// The sources that each `measured` value of a description names, by its key. A line such as
/// `alu: {...}` gives "pipes.alu".
std::map<std::string, std::vector<std::string>> measured_sources(const std::string& gpu) {
  constexpr std::string_view kLabel = "# measured";
  const std::string text = read_text_file(data_folder() / "configs" / (gpu + ".yaml"));
  std::map<std::string, std::vector<std::string>> sources;
  std::string section;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::string name(trim(line.substr(0, line.find(':'))));
    if (line.ends_with(':')) section = name + ".";
    const std::size_t at = line.find(kLabel);
    if (at == std::string_view::npos) continue;
    std::string_view list = line.substr(at + kLabel.size());
    if (list.starts_with(':')) list.remove_prefix(1);
    const std::vector<std::string_view> named = split(list.substr(0, list.find(';')), ',');
    sources[section + name] = {named.begin(), named.end()};
  }
  return sources;
}

void expect_sources_of(const std::string& key, const std::vector<std::string>& sources,
                       const std::vector<Microbenchmark>& suite, const Readings& readings) {
  EXPECT_THAT(sources, testing::Not(testing::IsEmpty())) << key;
  for (const std::string& source : sources) {
    const bool has_reading = std::ranges::any_of(suite, [&](const Microbenchmark& next) {
      return label_of(next) == source && readings.values.contains(next.name);
    });
    EXPECT_TRUE(has_reading || std::filesystem::is_regular_file(data_folder() / source))
        << key << " names '" << source << "', which is no recorded microbenchmark and no file";
  }
  for (const Microbenchmark& next : suite) {
    if (next.key != key && !next.key.starts_with(key + ".")) continue;
    EXPECT_THAT(sources, testing::Contains(label_of(next))) << key;
  }
}

TEST(Microbenchmarks, AreNamedByEachValueThatIsLabelledMeasured) {
  const std::vector<Microbenchmark> suite = load_microbenchmarks({});
  std::size_t values = 0;
  for (const std::string& gpu : built_in_gpus()) {
    SCOPED_TRACE(gpu);
    const auto measured = measured_sources(gpu);
    if (measured.empty()) continue;
    const Readings readings = load_readings(gpu);
    for (const auto& [key, sources] : measured) expect_sources_of(key, sources, suite, readings);
    values += measured.size();
  }
  EXPECT_GT(values, 60);
  EXPECT_THAT(measured_sources("h100").at("pipes.alu"),
              testing::ElementsAre("pipes/logic_rate", "pipes/logic_latency"));
}

class Calibration : public Cli {
 protected:
  void SetUp() override {
    if (!installed_toolkit()) GTEST_SKIP() << "the microbenchmarks need the CUDA Toolkit";
  }
};

TEST_F(Calibration, RecoversAKeyFromTheReadingsOfARealGpu) {
  write_file(path("wrong.yaml"), "version: 1\nextends: h100\nshared: {latency: 40}\n");
  const Outcome outcome = start({"hgemmsim", "calibrate", "shared.latency", "--readings", "h200",
                                 "--base", "wrong.yaml", "-o", "card.yaml"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const GpuConfig card = load_gpu(path("card.yaml"));
  const GpuConfig h200 = load_gpu("h200");
  EXPECT_EQ(card.shared.latency, h200.shared.latency);
  EXPECT_EQ(card.l2.bytes, h200.l2.bytes);
  EXPECT_EQ(card.dram.channels, h200.dram.channels);
  EXPECT_EQ(card.l2.slices, h200.l2.slices);
}

TEST(NearestGpu, IsTheSiblingOfTheSameGenerationAndProductLine) {
  const auto nearest = [](const char* name, int capability) {
    return nearest_built_in_gpu({.name = name, .compute_capability = capability, .sm_count = 46});
  };
  EXPECT_EQ(nearest("NVIDIA GeForce RTX 4070", 89), "rtx4090");
  EXPECT_EQ(nearest("NVIDIA L40S", 89), "l4");
  EXPECT_EQ(nearest("NVIDIA RTX A6000", 86), "rtx3090");
  EXPECT_EQ(nearest("NVIDIA GeForce RTX 5070", 120), "rtx5090");
  EXPECT_EQ(nearest("NVIDIA GB200", 100), "b200");
}

TEST_F(Calibration, RecoversKeysOfCardsThatWereNotMeasuredHere) {
  for (const auto& [preset, capability, key, value] :
       {std::tuple{"b200", 100, "tcgen05.latency", "40"},
        {"t4", 75, "tensor.pipeline_depth", "12"},
        {"rtx5090", 120, "shared.latency", "25"}}) {
    const GpuConfig card = load_gpu(preset, {fmt::format("{}={}", key, value)});
    Readings readings{.device = {.name = card.description,
                                 .compute_capability = capability,
                                 .sm_count = card.sm.count}};
    readings.device.l2_bytes = card.l2.bytes;
    readings.device.max_sm_clock_mhz = static_cast<int>(card.clocks.sm_mhz);
    readings.device.memory_clock_mhz = static_cast<int>(card.clocks.dram_mhz);
    readings.device.memory_bus_bits = card.dram.bus_bits;
    for (const Microbenchmark& next : load_microbenchmarks({key}))
      readings.values[next.name] = simulate_reading(next, card, 1);
    write_file(path("card.json"), readings_json(readings));
    const Outcome outcome = start({"hgemmsim", "calibrate", "--readings", "card.json", key});
    EXPECT_THAT(outcome.output, testing::HasSubstr(fmt::format("extends: \"{}\"", preset)))
        << outcome.errors;
    EXPECT_THAT(outcome.output, testing::HasSubstr(fmt::format("{}: {}  # measured",
                                                               split(key, '.').back(), value)));
  }
}

TEST_F(Calibration, HoldsForKernelsThatWereHeldOut) {
  for (const std::string gpu : {"h100", "h200"}) {
    Words command = {"hgemmsim",
                     "validate",
                     "--measurements",
                     gpu + "-held-out",
                     "--timing-only",
                     "--max-mean-error",
                     "6",
                     "--max-error",
                     "15"};
    for (const std::string name : {"skinny", "mma-transposed", "wgmma-cp-async"})
      command.push_back(source("validate/held_out/" + name + ".yaml"));
    const Outcome outcome = start(command);
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  }
}

TEST_F(Calibration, TheLimitOnTheErrorSetsTheExitStatus) {
  const Words command = {"hgemmsim",         "microbench", "lds32_latency", "--readings", "h100",
                         "--max-mean-error", "2"};
  EXPECT_EQ(start(command).status, 0);
  EXPECT_EQ(start(command + Words{"--set", "shared.latency=30"}).status, 1);
}

TEST_F(Cli, CalibrationRefusesWhatItCannotUse) {
  expect_refusal(2, {"microbench", "--readings", "h100", "no-such-thing"},
                 {"no line has 'no-such-thing'"});
  expect_refusal(2, {"calibrate", "--readings", "a100"}, {"no stored readings", "h100"});
  expect_refusal(2, {"calibrate", "--readings", "h100", "TLB"}, {"sets a key"});
  expect_refusal(2, {"calibrate", "--readings", source("validate/measurements/h100.json")},
                 {"not a file from `hgemmsim microbench`"});
  expect_refusal(2, {"microbench", "--readings", "h100", "--gpu", "a100"}, {"does not describe"});
}

}  // namespace
}  // namespace hgemmsim
