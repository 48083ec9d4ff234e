#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "validate/measurements.hpp"

namespace hgemmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, name, compute_capability, sm_count, l2_bytes,
                                   max_sm_clock_mhz, memory_clock_mhz, memory_bus_bits, driver_api)

/// A kind of JSON file that keeps what a real GPU did.
struct StoredFormat {
  std::string_view contents;  ///< What the file holds, such as "measurements".
  std::string_view command;   ///< The command that writes the file.
  int version;

  /// The entries that every such file begins with.
  nlohmann::ordered_json start(const DeviceInfo& device, const std::string& date,
                               const std::string& toolkit) const;
  /// Hands the file to `take`. Throws InputError if it is of another kind or version, or if `take`
  /// finds it damaged.
  void read(const std::filesystem::path& file,
            const std::function<void(const nlohmann::json&)>& take) const;
};

}  // namespace hgemmsim
