#include "tools/study/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/config/key_value.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::array kGroups = {
#define HGEMMSIM_RESOURCE_GROUP(name) ResourceGroup::name,
#include "sim/config/resource_groups.def"
#undef HGEMMSIM_RESOURCE_GROUP
};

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
  next = std::clamp(next, key.minimum, key.maximum);
  if (next != *now) resource.settings.push_back(fmt::format("{}={:.12g}", key.name, next));
}

}  // namespace

std::vector<Resource> named_resources(GpuConfig gpu, double factor) {
  const std::vector<Key> keys = keys_of(gpu);
  std::vector<Resource> resources;
  for (const ResourceGroup group : kGroups) {
    resources.push_back({std::string(resource_name(group))});
    for (const Key& key : keys)
      if (key.resource == group) add_scaled(key, gpu, factor, resources.back());
  }
  return resources;
}

std::vector<Resource> single_keys(GpuConfig gpu, double factor) {
  std::vector<Resource> resources;
  for (const Key& key : keys_of(gpu)) {
    if (number_in(key) && key.resource != ResourceGroup::fixed)
      add_scaled(key, gpu, factor, resources.emplace_back(Resource{key.name}));
  }
  return resources;
}

}  // namespace hgemmsim::study
