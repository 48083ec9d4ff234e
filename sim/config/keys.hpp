#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim {

enum class Unit : std::uint8_t {
  none,
  bytes,
  bits,
  mhz,
  cycles,
  l2_cycles,
  dram_cycles,
  bytes_per_cycle,
  bytes_per_l2_cycle,
  watts,
  picojoules,
  gb_per_s,
  nanoseconds,
  square_mm
};

/// Which values of a key make the GPU faster. `neither` is for a policy, a layout or a trade-off,
/// and for a key that does not affect time.
enum class Faster : std::uint8_t { larger, smaller, neither };

enum class Affects : std::uint8_t {
  execution,  ///< The key may change what a warp does, and so the trace.
  timing,     ///< It affects timing or energy only, unless the kernel itself reads the time.
  programs,   ///< Only whole programs under `exec` use it; it does not affect a launch.
};

enum class ResourceGroup : std::uint8_t {
  fixed,  ///< The key is never scaled: it is a policy, a layout, or no part of the GPU's speed.
  alone,  ///< The key belongs to no group, and is scaled only by itself.
#define HGEMMSIM_RESOURCE_GROUP(name) name,
#include "sim/config/resource_groups.def"
#undef HGEMMSIM_RESOURCE_GROUP
};

/// The group's name, as `bottleneck` takes it.
std::string_view resource_name(ResourceGroup group);

/// A field whose value is one of `names`, or with `is_list` any number of them.
struct Choice {
  std::vector<std::string> names;
  std::function<void(const std::vector<int>&)> assign;
  std::function<std::vector<int>()> chosen;
  bool is_list = false;
};

/// One key of a GPU description, bound to its field in a GpuConfig. keys.def explains the columns.
struct Key {
  std::string name;
  std::variant<int*, std::int64_t*, double*, bool*, std::string*, std::vector<int>*, Choice> field;
  Unit unit;
  double minimum, maximum;  ///< The range of a number.
  Faster faster;
  Affects affects;
  ResourceGroup resource;
  std::string meaning;
  const char* fallback = nullptr;       ///< The value in a description that does not set the key.
  std::optional<Feature> feature = {};  ///< A GPU without this feature need not set the key.
  bool optional = false;                ///< No GPU need set the key; its value is then 0.
};

/// Every key, in the order of keys.def.
std::vector<Key> keys_of(GpuConfig& gpu);

/// Whether the key of this name cannot change a launch's trace. False for an unknown name.
bool affects_timing_only(std::string_view key_name);

}  // namespace hgemmsim
