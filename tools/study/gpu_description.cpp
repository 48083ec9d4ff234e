#include "tools/study/gpu_description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/table.hpp"
#include "sim/base/text.hpp"
#include "sim/config/key_terms.hpp"
#include "sim/config/key_value.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/trust_report.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {
namespace {

std::string_view section_of(const Key& key) { return split(key.name, '.').front(); }

std::string value_if_set(const Key& key, const GpuConfig& gpu) {
  return is_set(key, gpu) ? value_text(key) : "-";
}

Json value_json(const Key& key) {
  if (const auto* whole = std::get_if<int*>(&key.field)) return **whole;
  if (const auto* large = std::get_if<std::int64_t*>(&key.field)) return **large;
  if (const auto* real = std::get_if<double*>(&key.field)) return **real;
  if (const auto* truth = std::get_if<bool*>(&key.field)) return **truth;
  if (const auto* list = std::get_if<std::vector<int>*>(&key.field)) return **list;
  const auto* choice = std::get_if<Choice>(&key.field);
  if (choice == nullptr || !choice->is_list) return value_text(key);
  Json names = Json::array();
  for (const int index : choice->chosen()) names.push_back(choice->names[index]);
  return names;
}

}  // namespace

std::vector<Peak> derived_peaks(const GpuConfig& gpu) {
  const double tensor = peak_tensor_tflops(gpu);
  const double dram = peak_dram_gb_per_s(gpu);
  const double sm_ghz = gpu.sm.count * gpu.clocks.sm_mhz / 1e3;
  const double l2_ghz = gpu.clocks.l2_mhz / 1e3;
  const double crossbar = std::min(sm_ghz * gpu.crossbar.sm_read_bytes_per_cycle,
                                   gpu.sm.gpcs * gpu.crossbar.gpc_read_bytes_per_cycle * l2_ghz);
  return {
      {"tensor_tflops", "Tensor cores, TFLOP/s", tensor},
      {"half2_tflops", "half2 arithmetic, TFLOP/s", peak_half_tflops(gpu)},
      {"shared_gb_per_s", "Shared memory, GB/s", sm_ghz * gpu.shared.banks * 4},
      {"crossbar_gb_per_s", "Crossbar reads, GB/s", crossbar},
      {"l2_gb_per_s", "L2 slices, GB/s", gpu.l2.slices * gpu.l2.slice_bytes_per_cycle * l2_ghz},
      {"dram_gb_per_s", "DRAM, GB/s", dram},
      {"ridge_flop_per_byte", "Tensor FLOP for each DRAM byte", 1e3 * tensor / dram},
  };
}

bool is_set(const Key& key, const GpuConfig& gpu) {
  return key.optional ? number_in(key) != 0 : !key.feature || gpu.isa.has(*key.feature);
}

std::string gpu_yaml(GpuConfig gpu) {
  std::string text;
  for (const Peak& peak : derived_peaks(gpu))
    text += fmt::format("# {}: {}\n", peak.meaning, three_digits(peak.value));
  text += fmt::format("version: 1\nname: {}\ndescription: {}\n", json_text(gpu.name),
                      json_text(gpu.description));
  text += fmt::format("trust: {{level: {}, evidence: {}}}\n", gpu.trust.level_name(),
                      json_text(gpu.trust.evidence));
  std::vector<Key> keys = keys_of(gpu);
  std::erase_if(keys, [&](const Key& key) { return !is_set(key, gpu); });
  for (auto next = keys.begin(); next != keys.end();) {
    const std::string section(section_of(*next));
    const auto end = std::stable_partition(
        next, keys.end(), [&](const Key& key) { return section_of(key) == section; });
    text += fmt::format("\n{}:\n", section);
    for (; next != end; ++next)
      text += fmt::format("  {}: {}\n", next->name.substr(section.size() + 1), value_text(*next));
  }
  return text;
}

std::string gpu_json(GpuConfig gpu) {
  Json json = {{"format", "hgemmsim gpu"},
               {"format_version", 1},
               {"name", gpu.name},
               {"description", gpu.description},
               {"trust", trust_json(gpu.trust)}};
  for (const Key& key : keys_of(gpu))
    if (is_set(key, gpu)) json["keys"][key.name] = value_json(key);
  for (const Peak& peak : derived_peaks(gpu)) json["peaks"][peak.name] = peak.value;
  return json_text(json, 2) + "\n";
}

std::vector<KeyDifference> differing_keys(GpuConfig first, GpuConfig second) {
  const std::vector<Key> left = keys_of(first);
  const std::vector<Key> right = keys_of(second);
  std::vector<KeyDifference> differences;
  for (std::size_t i = 0; i < left.size(); ++i) {
    KeyDifference next{left[i].name, value_if_set(left[i], first), value_if_set(right[i], second)};
    if (next.first != next.second) differences.push_back(std::move(next));
  }
  return differences;
}

std::string differences_text(const GpuConfig& first, const GpuConfig& second) {
  TableRows keys = {{"Key", first.name, second.name}};
  for (const auto& [key, from, to] : differing_keys(first, second)) keys.push_back({key, from, to});
  if (keys.size() == 1) return "No key differs.\n";

  TableRows peaks = {{"Peak", first.name, second.name, "Ratio"}};
  const std::vector<Peak> before = derived_peaks(first);
  const std::vector<Peak> after = derived_peaks(second);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i].value == after[i].value) continue;
    peaks.push_back({before[i].meaning, three_digits(before[i].value), three_digits(after[i].value),
                     before[i].value > 0 ? three_digits(after[i].value / before[i].value) : "-"});
  }
  return plain_table(keys, "lll") + (peaks.size() > 1 ? "\n" + plain_table(peaks, "lrrr") : "");
}

std::string keys_text(GpuConfig gpu, const std::string& word) {
  constexpr std::size_t kColumn = 4;
  constexpr std::size_t kWidth = 100;
  const std::vector<Key> keys = keys_of(gpu);
  std::string text;
  for (const Key& key : keys) {
    if (!key_matches(key, word)) continue;
    text += fmt::format("{}: {}\n", key.name, is_set(key, gpu) ? value_text(key) : "not set");
    text += hanging_row("", fmt::format("{}. Takes {}.", key.meaning, allowed_values(key)), kColumn,
                        kWidth);
    if (const std::string_view terms = standard_terms(key.name); !terms.empty())
      text += hanging_row("", fmt::format("Related terms: {}.", terms), kColumn, kWidth);
  }
  if (text.empty()) find_key(keys, word, {"config keys"});
  if (!word.empty()) return text;
  TableRows peaks = {{"Peak", gpu.name}};
  for (const Peak& peak : derived_peaks(gpu))
    peaks.push_back({peak.meaning, three_digits(peak.value)});
  return text + "\n" + plain_table(peaks, "lr");
}

const Key& find_key(const std::vector<Key>& keys, const std::string& name, const Location& where) {
  const auto found = std::ranges::find(keys, to_lower(name), &Key::name);
  if (found != keys.end()) return *found;
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), &Key::name);
  throw InputError(where, fmt::format("unknown key '{}'{}", name, suggest(name, names)));
}

}  // namespace hgemmsim::study
