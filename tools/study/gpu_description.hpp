#pragma once

#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/config/keys.hpp"

// Prints GPU descriptions, using the declarations of the config keys.
namespace hgemmsim::study {

/// A figure that follows from several keys.
struct Peak {
  std::string name, meaning;
  double value = 0;
};
std::vector<Peak> derived_peaks(const GpuConfig& gpu);

/// Whether a description of this GPU has a value for the key.
bool is_set(const Key& key, const GpuConfig& gpu);

/// A file that loads as the same GPU without `extends`. The peaks are comments.
std::string gpu_yaml(GpuConfig gpu);
/// The description as JSON with dotted keys, and numbers in bytes, MHz and cycles.
std::string gpu_json(GpuConfig gpu);

struct KeyDifference {
  std::string key, first, second;  ///< A value that is not set is "-".
};
std::vector<KeyDifference> differing_keys(GpuConfig first, GpuConfig second);
/// A table of the keys and peak rates that differ between two GPUs.
std::string differences_text(const GpuConfig& first, const GpuConfig& second);

/// Each key whose name or meaning holds `word`: its value on this GPU, its range and its meaning.
std::string keys_text(GpuConfig gpu, const std::string& word);

/// A JSON Schema of the file, for editors.
std::string gpu_schema();

/// The key with this name, in any letter case. Throws InputError, suggesting a similar name.
const Key& find_key(const std::vector<Key>& keys, const std::string& name, const Location& where);

}  // namespace hgemmsim::study
