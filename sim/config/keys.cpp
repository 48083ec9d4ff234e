#include "sim/config/keys.hpp"

#include <algorithm>

#include "sim/config/scheduler_policy.hpp"
#include "sim/isa/cluster.hpp"

namespace hgemmsim {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kMinRate = 1.0 / 256;
constexpr double kMaxDelay = 1'000'000;

template <class Enum>
Choice one_of(Enum& field, std::vector<std::string> names) {
  return {std::move(names),
          [&field](const std::vector<int>& chosen) { field = static_cast<Enum>(chosen[0]); },
          [&field] { return std::vector{static_cast<int>(field)}; }};
}

template <class Enum>
Choice some_of(std::vector<Enum>& field, std::vector<std::string> names) {
  const auto assign = [&field](const std::vector<int>& chosen) {
    field.clear();
    for (const int index : chosen) field.push_back(static_cast<Enum>(index));
  };
  const auto chosen = [&field] {
    std::vector<int> indices(field.size());
    std::ranges::transform(field, indices.begin(), [](Enum one) { return static_cast<int>(one); });
    return indices;
  };
  return {std::move(names), assign, chosen, true};
}

template <class Field>
Field* bind_field(Field& field) {
  return &field;
}
Choice bind_field(SchedulerPolicy& field) { return one_of(field, scheduler_names()); }
Choice bind_field(DivergenceModel& field) { return one_of(field, {"stack", "independent"}); }
Choice bind_field(Replacement& field) {
  return one_of(field, {"lru", "fifo", "random", "bimodal"});
}
Choice bind_field(L1WritePolicy& field) {
  return one_of(field, {"write_through", "write_evict", "write_allocate"});
}
Choice bind_field(L2WritePolicy& field) {
  return one_of(field, {"write_back", "fetch_on_write", "write_through", "write_around"});
}
Choice bind_field(PagePlacement& field) {
  return one_of(field, {"interleaved", "round_robin", "first_touch"});
}
Choice bind_field(PeerLink& field) { return one_of(field, {"pcie", "nvlink"}); }
Choice bind_field(std::vector<Feature>& field) {
  return some_of(field, {kFeatureNames.begin(), kFeatureNames.end()});
}

/// The `needed` column of a section: when a description must set the section's keys.
struct Needed {
  std::optional<Feature> feature;
  bool optional = false;
};
constexpr Needed always{};
constexpr Needed never{.optional = true};
constexpr Needed with(Feature feature) { return {feature}; }

void add_key(std::vector<Key>& keys, Key key, const Needed& needed) {
  key.feature = needed.feature;
  key.optional = needed.optional;
  keys.push_back(std::move(key));
}

}  // namespace

std::vector<Key> keys_of(GpuConfig& gpu) {
  using enum Affects;
  using enum Faster;
  using enum ResourceGroup;
  using enum Unit;
  std::vector<Key> keys;
#define HGEMMSIM_SECTION(type, name, when) \
  {                                        \
    auto& section = gpu.name;              \
    const std::string prefix = #name ".";  \
    const Needed needed = when;
#define HGEMMSIM_KEY(type, field, name, ...) \
  add_key(keys, {prefix + (name), bind_field(section.field), __VA_ARGS__}, needed);
#define HGEMMSIM_END_SECTION }
#define HGEMMSIM_BOUND_KEY(member, name, ...) \
  keys.push_back({name, bind_field(gpu.member), __VA_ARGS__});
#include "sim/config/keys.def"
#undef HGEMMSIM_SECTION
#undef HGEMMSIM_KEY
#undef HGEMMSIM_END_SECTION
#undef HGEMMSIM_BOUND_KEY
  return keys;
}

std::string_view resource_name(ResourceGroup group) {
  constexpr std::array kNames = {
      "fixed",
      "alone",
#define HGEMMSIM_RESOURCE_GROUP(name) #name,
#include "sim/config/resource_groups.def"
#undef HGEMMSIM_RESOURCE_GROUP
  };
  return kNames[static_cast<int>(group)];
}

bool affects_timing_only(std::string_view key_name) {
  static GpuConfig blank;
  static const std::vector<Key> keys = keys_of(blank);
  const auto key = std::ranges::find(keys, key_name, &Key::name);
  return key != keys.end() && key->affects != Affects::execution;
}

}  // namespace hgemmsim
