// Driven by the declarations: a new key is tried here with no change to this file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>

#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/config/scaling.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/report/energy.hpp"
#include "sim/report/power_limit.hpp"
#include "tests/study/key_probes.hpp"
#include "tools/study/resources.hpp"
#include "tools/study/worker.hpp"

namespace hgemmsim {
namespace {

/// The first ones are the quickest, and move with the most keys.
std::vector<Probe> key_probes() {
  return {
      {study_data("every-pipe.trace")},
      {study_data("lone-lane.trace")},
      {study_data("every-type.trace"), "", {"tensor.operand_bytes_per_cycle=1024"}},
      {study_data("long-stalls.trace"), "", {"tensor.pipeline_depth=1"}},
      {study_data("every-pipe.trace"),
       "",
       {"sm.scheduler=two_level", "sm.two_level_active_warps=1", "fetch.preload_size=0",
        "fetch.prefetch_lines=0"}},
      {study_data("large-clusters.trace"), "", {"sm.count=8"}},
      {study_data("beside-wgmma.trace"), "", {"tma.zero_bytes_per_cycle=32", "power.limit=136W"}},
      {study_data("between-blocks.trace"),
       "",
       {"sm.gpcs=1", "crossbar.gpc_read_bytes_per_cycle=16"}},
      {study_data("far-pages.trace"),
       "",
       {"tlb.enabled=true", "tlb.l1_entries=2", "tlb.l2_entries=4", "tlb.l2_page_size=16MiB",
        "tlb.l2_ways=2", "chiplets.count=2", "chiplets.placement=round_robin",
        "chiplets.link_bytes_per_cycle=8", "clocks.sm=0.5x"}},
      {"persistent", "256x512x192", {"sm.count=12"}},
      {study_data("values.yaml"), "", {}, Isa::ptx, true},
      {"mma-pipelined", "128x128x64", {}, {}, true},
      {"wmma-staged", "256x384x64", {"sm.count=1", "sm.scheduler=two_level"}},
      {"naive",
       "32x64x96",
       {"sm.count=1", "l1.size=12KiB", "shared.carve_outs=[8KiB]"},
       {},
       false,
       true},
      {"wgmma", "384x384x256", {"l2.size=1MiB"}, {}, false, true},
      {.input = study_data("narrow-pair.yaml"),
       .settings = {"pipes.tensor_memory.interval=200"},
       .isa = Isa::ptx,
       .gpu = "b200"},
      {.input = study_data("float8.yaml"), .isa = Isa::ptx, .values = true, .gpu = "rtx4090"},
  };
}

/// All that the run gives, but no figure that merely repeats a key, such as a peak.
std::string outcome_of(const Probe& probe, const GpuConfig& gpu) try {
  const RunResult result = run_probe(probe, gpu, gpu.sm.count);
  const Statistics& statistics = result.report.statistics;
  std::string text = fmt::format("{} {} {} {} {} {} {}", area_of(gpu).total_mm2, statistics.cycles,
                                 statistics.time_us, statistics.back_to_back_us,
                                 fmt::join(statistics.warp_cycles, " "),
                                 estimate_energy(result.report).value_or(Energy{}).total_uj,
                                 estimate_sustained(result.report).value_or(Sustained{}).time_us);
  for (const Buffer& buffer : result.buffers) text += buffer.hash();
  return text;
} catch (const InputError& error) {
  return fmt::format("refused: {}", error.what());
}

/// Other values for the key: near ones first, then far ones, then those of the other GPUs.
Words values_to_try(const Key& key) {
  Words values;
  if (const std::optional<double> now = number_in(key)) {
    const bool whole = !std::holds_alternative<double*>(key.field);
    std::vector<double> numbers = {*now * 2, *now / 2, *now + 1, *now * 16, *now / 16, key.minimum};
    for (double small = key.minimum; key.maximum - key.minimum <= 64 && small <= key.maximum;
         small += 1)
      numbers.push_back(small);
    for (const double number : numbers) {
      values.push_back(fmt::format(
          "{}", std::clamp(whole ? std::round(number) : number, key.minimum, key.maximum)));
    }
  } else if (const auto* choice = std::get_if<Choice>(&key.field)) {
    values = choice->is_list ? Words{"[]"} : choice->names;
  } else {
    values = {"true", "false", "0.5x"};
  }
  for (const std::string& name : built_in_gpus()) {
    static std::map<std::string, GpuConfig> others;
    if (!others.contains(name)) others[name] = load_gpu(name);
    for (const Key& same : keys_of(others[name]))
      if (same.name == key.name) values.push_back(value_text(same));
  }
  return values;
}

/// What a probe gives with some settings. Throws InputError if they break a rule.
using Observer = std::function<std::string(const Words& settings)>;

class KeyTrial {
 public:
  KeyTrial(const std::string& gpu, Words settings, Observer observe)
      : settings_(std::move(settings)),
        observe_(std::move(observe)),
        gpu_(load_gpu(gpu, settings_)),
        keys_(keys_of(gpu_)),
        before_(observe_(settings_)) {
    EXPECT_THAT(before_, testing::Not(testing::StartsWith("refused")));
  }

  /// Whether one of the key's values from `first` up to `last` changes the outcome.
  bool moves(std::size_t index, std::size_t first, std::size_t last) const {
    const Key& key = keys_[index];
    const Words values = values_to_try(key);
    for (std::size_t i = first; i < std::min(last, values.size()); ++i) {
      if (std::ranges::find(values, values[i]) != values.begin() + i) continue;
      try {
        if (observe_(settings_ + Words{key.name + "=" + values[i]}) != before_) return true;
      } catch (const InputError&) {
        continue;  // A rule between keys, which is no sign of life.
      }
    }
    return false;
  }

 private:
  Words settings_;
  Observer observe_;
  GpuConfig gpu_;
  std::vector<Key> keys_;
  std::string before_;
};

class EveryKey : public Cli {
 protected:
  static void expect_keys_to_move(const std::deque<KeyTrial>& trials, bool for_programs) {
    GpuConfig blank;
    const std::vector<Key> keys = keys_of(blank);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if ((keys[index].affects == Affects::programs) != for_programs) continue;
      const auto moves_with = [&](std::size_t first, std::size_t last) {
        return std::ranges::any_of(trials,
                                   [&](auto& trial) { return trial.moves(index, first, last); });
      };
      EXPECT_TRUE(moves_with(0, 1) || moves_with(1, 100))
          << keys[index].name << " changes no result of any probe: make it act, or add a probe";
    }
  }
};

TEST_F(EveryKey, OfALaunchMovesSomeResult) {
  std::deque<KeyTrial> trials;
  for (const Probe& probe : key_probes()) {
    trials.emplace_back(probe.gpu, kShrunk + probe.settings, [probe](const Words& settings) {
      return outcome_of(probe, load_gpu(probe.gpu, settings));
    });
  }
  expect_keys_to_move(trials, false);
}

TEST_F(EveryKey, OfAWholeProgramMovesSomeResult) {
  const std::optional<std::filesystem::path> nvcc = find_tool("nvcc");
  if (!nvcc) GTEST_SKIP() << "building a program needs nvcc";
  ASSERT_EQ(start({*nvcc, "-cudart", "shared", "-arch=compute_75", study_data("copies.cu"), "-o",
                   "copies"})
                .status,
            0);
  std::deque<KeyTrial> trials;
  // The limit lies below the idle power, so that even this program reaches it.
  trials.emplace_back(
      "h100", Words{"power.limit=100W", "sharing.time_slice=10us", "paging.batch_faults=2"},
      [&](const Words& settings) {
        load_gpu("h100", settings);
        Words command = {"exec",        "--quiet",     "--gpus", "2",      "--share",
                         "time-slices", "--processes", "2",      "--json", "all.json"};
        for (const std::string& setting : settings) command = command + Words{"--set", setting};
        const std::string printed = output_of(command + Words{"--", "./copies"});
        return printed.substr(0, printed.find('\n')) +
               nlohmann::json::parse(read_file(path("all.json")))["tasks"].dump();
      });
  expect_keys_to_move(trials, true);
}

TEST_F(EveryKey, ThatIsARateBelongsToAResource) {
  GpuConfig gpu = load_gpu("h100");
  std::string scaled;
  for (const study::Resource& resource : study::named_resources(gpu, 2)) {
    scaled += fmt::format(" {}", fmt::join(resource.settings, " "));
    EXPECT_NO_THROW(load_gpu("h100", resource.settings)) << resource.name;
    if (!resource.name.ends_with("_rate")) {
      EXPECT_THAT(resource.settings, testing::Not(testing::IsEmpty())) << resource.name;
    }
  }
  for (const Key& key : keys_of(gpu)) {
    if (key.unit != Unit::bytes_per_cycle && key.unit != Unit::bytes_per_l2_cycle) continue;
    EXPECT_THAT(scaled, testing::HasSubstr(
                            fmt::format(" {}={}", key.name, 2 * number_in(key).value_or(0))));
  }
}

TEST_F(EveryKey, ThatOnlyChangesTimingLeavesATraceValid) {
  Words changes = {"sm.scheduler=loose_round_robin", "sm.reuse_cache=false",
                   "sm.barrier_defers=false", "sm.memory_takes_banks=false"};
  for (const study::Resource& key : study::single_keys(load_gpu("h100", kShrunk), 2))
    if (affects_timing_only(key.name)) changes = changes + key.settings;
  ASSERT_GT(changes.size(), 80);

  for (const auto& [kernel, isa] :
       {std::pair{"wmma-staged", "sass"}, {"mma-pipelined", "ptx"}, {"persistent", "sass"}}) {
    SCOPED_TRACE(kernel);
    const ScratchFolder folder;
    study::Task task{{.input = kernel, .settings = kShrunk, .shape = "256x256x128", .isa = isa}};
    task.trace_file = folder.path() / "one.trace.zst";
    task.records = true;
    const study::Result recorded = study::perform(task);
    task.point.settings = kShrunk + changes;
    const study::Result replayed = study::perform(task);
    const study::Result executed = study::perform({task.point});
    EXPECT_TRUE(replayed.replayed) << replayed.reason;
    EXPECT_EQ(replayed.report, executed.report);
    EXPECT_NE(study::Figures(recorded.report).number("cycles"),
              study::Figures(executed.report).number("cycles"));
  }
}

}  // namespace
}  // namespace hgemmsim
