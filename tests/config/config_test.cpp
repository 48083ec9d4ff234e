#include <fmt/format.h>

#include <cstdlib>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "tests/expect_error.hpp"

namespace hgemmsim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ConfigFile : public testing::Test {
 protected:
  std::string save(const std::string& text, const std::string& name = "my gpu.yaml") const {
    write_file(folder.path() / name, text);
    return folder.path() / name;
  }
  std::string error_for(const std::string& text) const {
    return message_of([&] { load_gpu(save(text)); });
  }

  ScratchFolder folder;
};

TEST(BuiltInGpus, HaveTheirDatasheetPeaks) {
  struct Peaks {
    const char* name;
    double tensor_tflops, dram_gb_per_s;
  };
  // The H100's datasheet figure of 989 TFLOP/s is for 1,830 MHz; the config has its 1,980.
  for (const auto& [name, tensor, dram] : {Peaks{"v100", 125, 900},
                                           {"t4", 65, 320},
                                           {"a100", 312, 1555},
                                           {"H100", 1070, 3352},
                                           {"h200", 1070, 4800}}) {
    const GpuConfig gpu = load_gpu(name);
    EXPECT_NEAR(peak_tensor_tflops(gpu), tensor, tensor / 100) << name;
    EXPECT_NEAR(peak_dram_gb_per_s(gpu), dram, dram / 100) << name;
  }
}

TEST(BuiltInGpus, NameTheSourceOfEveryValue) {
  ASSERT_EQ(built_in_gpus().size(), 11);
  for (const std::string& name : built_in_gpus()) {
    const std::string text = read_text_file(data_folder() / "configs" / (name + ".yaml"));
    for (std::size_t at = 0; (at = text.find("\n  ", at + 1)) != std::string::npos;) {
      EXPECT_THAT(
          text.substr(at, text.find('\n', at + 1) - at),
          testing::ContainsRegex("# (datasheet|measured|observed|fitted|published|assumed)"));
    }
  }
}

TEST(BuiltInGpus, AreWhatTheirCompilersAssume) {
  for (const std::string& name : built_in_gpus()) {
    GpuConfig gpu = load_gpu(name);
    // One compiler's code serves the cards of several generations and product lines.
    gpu.datapath.tensor.rates.fp8 = gpu.compiler_datapath.tensor.rates.fp8;
    gpu.datapath.tensor.rates.f32_sums = gpu.compiler_datapath.tensor.rates.f32_sums;
    EXPECT_TRUE(gpu.datapath == gpu.compiler_datapath) << name;
  }
}

TEST_F(ConfigFile, ExtendsAndSettingsApplyInOrder) {
  save("extends: a100\nsm: {count: 7, gpcs: 2}", "base.yaml");
  const GpuConfig gpu = load_gpu(save("extends: base.yaml\nsm.count: 9\nl2:\n  ways: 4"),
                                 {"l2.ways=8", "shared.carve_outs=[64 KiB, 0]"});
  EXPECT_EQ(gpu.name, "my gpu");
  EXPECT_EQ(gpu.isa.target, "sm_80");
  EXPECT_EQ(gpu.sm.gpcs, 2);
  EXPECT_EQ(gpu.sm.count, 9);
  EXPECT_EQ(gpu.l2.ways, 8);
  EXPECT_THAT(gpu.shared.carve_outs, testing::ElementsAre(0, 65536));
}

TEST_F(ConfigFile, AKeyThatIsNotSetTakesItsFallback) {
  std::string whole = read_text_file(data_folder() / "configs" / "h100.yaml");
  write_file(folder.path() / "a.yaml", whole.insert(whole.find("  cold_latency:"), "#"));
  EXPECT_EQ(load_gpu(folder.path() / "a.yaml").fetch.cold_latency, 0);
  EXPECT_GT(load_gpu("h100").fetch.cold_latency, 0);
}

TEST_F(ConfigFile, AWhatIfLeavesTheCompilersAssumptionsAlone) {
  const int compiled = load_gpu("h100").datapath.pipe(Pipe::alu).latency;
  for (const GpuConfig& gpu : {load_gpu("h100", {"pipes.alu.latency=9"}),
                               load_gpu(save("extends: h200\npipes.alu.latency: 9"))}) {
    EXPECT_EQ(gpu.datapath.pipe(Pipe::alu).latency, 9);
    EXPECT_EQ(gpu.compiler_datapath.pipe(Pipe::alu).latency, compiled);
  }
}

TEST_F(ConfigFile, ReadsValuesAsPeopleWriteThem) {
  for (const char* size : {"40 MiB", "40MiB", "40 mib", "41_943_040", "0x2800000", "'40960 KiB'"}) {
    const std::string text = fmt::format(
        "\xEF\xBB\xBF"
        "Extends:\tH100\r\nL2:\r\n  Size: {}\r\n",
        size);
    EXPECT_EQ(load_gpu(save(text)).l2.bytes, 40 << 20) << size;
  }
  EXPECT_EQ(load_gpu("h100", {"clocks.sm=1.5 GHz"}).clocks.sm_mhz, 1500);
  EXPECT_EQ(load_gpu("h100", {"dram.latency = 100000 cycles"}).dram.latency, 100000);
  EXPECT_EQ(load_gpu("h100", {"sm.scheduler=Two-Level"}).sm.scheduler,
            load_gpu("h100", {"sm.scheduler=two_level"}).sm.scheduler);
}

TEST_F(ConfigFile, AFactorScalesTheValueSoFar) {
  const GpuConfig gpu = load_gpu(save("extends: h100\nl2.size: 0.5x\nsm.count: 5"),
                                 {"l2.size=3x", "sm.count=1.5X", "shared.carve_outs=0.5x"});
  EXPECT_EQ(gpu.l2.bytes, 75 << 20);
  EXPECT_EQ(gpu.sm.count, 8);
  EXPECT_EQ(gpu.shared.carve_outs.back(), 114 << 10);
  EXPECT_THAT(error_for("extends: h100\nsm.count: 0x"), HasSubstr("must be from 1 to 4096"));
}

TEST_F(ConfigFile, MistakesNameTheLineAndTheWayOut) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"sm:\n  cuont: 3", ":3: unknown key 'sm.cuont'; did you mean 'sm.count'?"},
      {"shraed:\n  banks: 3", ":3: unknown key 'shraed.banks'; did you mean 'shared.banks'?"},
      {"sm: {count: 3}\nsm.count: 4", ":3: sm.count is repeated; it was first set on line 2"},
      {"l2.size: -4 MiB", ":2: l2.size is '-4 MiB', but must be from 1 KiB to 4 GiB"},
      {"l2.size: 40 MB", ":2: l2.size is '40 MB', but takes a number in B, KiB, MiB, GiB"},
      {"sm.count: 1.5", ":2: sm.count is '1.5', but must be whole"},
      {"sm.count:", ":2: 'sm.count' must be a single value"},
      {"sm: 3", ":2: 'sm' must be 'key: value' pairs"},
      {"sm.divergence: stak", ":2: sm.divergence cannot be 'stak'; did you mean 'stack'?"},
      {"l2.slices: 3", ":2: l2.slices (3) must be a multiple of l2.partitions (2)"},
      {"isa.target: sm_60", ":2: isa.target is 'sm_60', but must be one of sm_75"},
      {"isa.scheduled_for: h10", ":2: isa.scheduled_for must name a file of configs/compilers"},
      {"dram.bus_width: 8", ":2: dram.bus_width (8 bits) must give each of dram.channels"},
      {"clocks.dram: 10", ":2: clocks.sm, clocks.l2 and clocks.dram must be within 64 times"},
      {"version: 2", ":2: version is '2', but this program reads 1"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_for("extends: h100\n" + text), HasSubstr("my gpu.yaml" + message));
}

TEST_F(ConfigFile, RefusesCyclesGapsAndUnknownGpus) {
  save("extends: my gpu.yaml", "other.yaml");
  EXPECT_THAT(error_for("extends: other.yaml"), HasSubstr("other.yaml:1: 'extends' forms a cycle"));
  EXPECT_THAT(error_for("sm.count: 3"), AllOf(HasSubstr("is not set"), HasSubstr("extends")));
  EXPECT_THAT(message_of([] { load_gpu("h1000"); }), HasSubstr("did you mean 'h100'?"));
  EXPECT_THAT(message_of([] { load_gpu("h100", {"sm.count"}); }), HasSubstr("expected KEY=VALUE"));
}

// HGEMMSIM_UPDATE_GOLDEN=1 rewrites the table.
TEST(ConfigReference, ListsEveryKey) {
  GpuConfig gpu;
  std::string table = "| Key | Values | Meaning |\n|---|---|---|\n";
  for (const Key& key : keys_of(gpu)) {
    table += fmt::format(
        "| `{}` | {}{} | {} |\n", key.name, allowed_values(key),
        key.fallback != nullptr ? fmt::format("; by default {}", key.fallback) : "", key.meaning);
  }
  const auto path = data_folder() / "docs" / "configuration.md";
  const std::string page = read_text_file(path);
  const std::size_t start = page.find("| Key | Values |");
  ASSERT_NE(start, std::string::npos);
  if (std::getenv("HGEMMSIM_UPDATE_GOLDEN") != nullptr)
    return write_file(path, page.substr(0, start) + table);
  EXPECT_EQ(page.substr(start), table);
}

}  // namespace
}  // namespace hgemmsim
