#include "tools/study/resources.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim::study {
namespace {

struct KeyGroup {
  const char* name;
  const char* patterns;
};

// Keys that must grow together for any of them to have an effect.
constexpr std::array<KeyGroup, 18> kKeyGroups = {{
    {"tensor_rate", "tensor.units tensor.*_per_cycle"},
    {"shared_bandwidth", "shared.banks lsu.*interval lsu.*_per_cycle l1.*_per_cycle"},
    {"crossbar_bandwidth", "crossbar.*_per_cycle"},
    {"l2_bandwidth", "l2.*_per_cycle"},
    {"dram_bandwidth", "dram.channels dram.bus_width"},
    {"copy_engine_rate", "tma.*_per_cycle tma.interval"},
    {"sm_count", "sm.count sm.gpcs"},
    {"sub_cores", "sm.sub_cores"},
    {"occupancy", "sm.registers sm.max_warps sm.max_blocks sm.barriers l1.size shared.carve_outs"},
    {"register_banks", "sm.register_banks"},
    {"l2_size", "l2.size"},
    {"queues", "*queue l1.max_*"},
    {"arithmetic_latency", "pipes.*latency tensor.pipeline_depth wgmma.latency"},
    {"shared_latency", "shared.latency l1.latency"},
    {"l2_latency", "crossbar.latency* l2.*latency"},
    {"dram_latency", "dram.latency dram.activate dram.precharge"},
    {"instruction_fetch", "fetch.*"},
    {"launch_overhead", "launch.*"},
}};

constexpr const char* kRatePatterns = "*_per_cycle pipes.*.interval";
/// Patterns of the numeric keys for which a larger value is not better.
constexpr const char* kOtherPatterns =
    "*.port energy.* host.* dram.size clocks.*_* tensor.*_per_sum tensor.f* *allocation";

bool matches_any(const Key& key, std::string_view patterns) {
  return std::ranges::any_of(split(patterns, ' '), [&](std::string_view pattern) {
    return fnmatch(std::string(pattern).c_str(), key.name.c_str(), 0) == 0;
  });
}

/// Scales the key in its faster direction. If it declares none, a time shrinks and any other value
/// grows.
void add_scaled(const Key& key, const GpuConfig& gpu, double factor, Resource& resource) {
  if (!is_set(key, gpu)) return;
  const std::optional<double> now = number_in(key);
  if (std::holds_alternative<std::vector<int>*>(key.field))
    resource.settings.push_back(fmt::format("{}={}x", key.name, factor));
  if (!now) return;
  const bool is_time =
      key.unit == Unit::cycles || key.unit == Unit::l2_cycles || key.unit == Unit::dram_cycles;
  const bool shrinks = key.faster == Faster::neither ? is_time : key.faster == Faster::smaller;
  double next = shrinks ? *now / factor : *now * factor;
  if (!std::holds_alternative<double*>(key.field)) next = std::round(next);
  next = std::clamp(next, key.least, key.most);
  if (next != *now) resource.settings.push_back(fmt::format("{}={:.12g}", key.name, next));
}

}  // namespace

std::vector<Resource> named_resources(GpuConfig gpu, double factor) {
  const std::vector<Key> keys = keys_of(gpu);
  std::vector<Resource> resources;
  for (const KeyGroup& group : kKeyGroups) {
    resources.push_back({group.name});
    for (const Key& key : keys)
      if (matches_any(key, group.patterns)) add_scaled(key, gpu, factor, resources.back());
  }
  for (const Key& key : keys) {
    const auto has_it = [&](const KeyGroup& group) { return matches_any(key, group.patterns); };
    if (!matches_any(key, kRatePatterns) || std::ranges::any_of(kKeyGroups, has_it)) continue;
    const bool is_pipe = key.name.starts_with("pipes.");
    resources.push_back({is_pipe ? fmt::format("{}_rate", split(key.name, '.')[1]) : key.name});
    add_scaled(key, gpu, factor, resources.back());
  }
  return resources;
}

std::vector<Resource> single_keys(GpuConfig gpu, double factor) {
  std::vector<Resource> resources;
  for (const Key& key : keys_of(gpu)) {
    if (number_in(key) && !matches_any(key, kOtherPatterns))
      add_scaled(key, gpu, factor, resources.emplace_back(Resource{key.name}));
  }
  return resources;
}

}  // namespace hgemmsim::study
