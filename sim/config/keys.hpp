#pragma once

#include <cstdint>
#include <functional>
#include <string>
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
  nanoseconds
};

/// Which values of a key make the GPU faster. `neither` is for a policy, a layout or a trade-off,
/// and for a key that does not affect time.
enum class Faster : std::uint8_t { larger, smaller, neither };

/// A value chosen by name: one of them, or with `is_list` any number.
struct Choice {
  std::vector<std::string> names;
  std::function<void(const std::vector<int>&)> assign;
  std::function<std::vector<int>()> chosen;
  bool is_list = false;
};

/// One key of a GPU description, bound to its field in a GpuConfig.
struct Key {
  std::string name;
  std::variant<int*, std::int64_t*, double*, bool*, std::string*, std::vector<int>*, Choice> field;
  Unit unit;
  double least, most;  ///< Of a number.
  Faster faster;
  std::string meaning;
  const char* fallback = nullptr;       ///< Its value in a description that does not set it.
  std::optional<Feature> feature = {};  ///< A GPU without it need not set the key.
  bool optional = false;                ///< No GPU need set it; it is then 0.
};

/// Every key, in the order of the reference page.
std::vector<Key> keys_of(GpuConfig& gpu);

}  // namespace hgemmsim
