#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/config/keys.hpp"

namespace hgemmsim {

/// Stores `value` in the key's field; "2x" is twice what is there. Throws InputError if the value's
/// form, unit or range is wrong.
void assign(const Key& key, const YamlValue& value);

/// The key's value as a description would give it: "50 MiB", "[ldmatrix, tma]", "stack".
std::string value_text(const Key& key);

/// The key's value if it is a single number, in bytes, MHz and so on.
std::optional<double> number_in(const Key& key);

/// How the key's unit may be written, starting with what a bare number means.
std::vector<std::string_view> unit_names(const Key& key);

/// What the key takes, in words: "1 to 4096", "128 B to 16 MiB", "stack, independent".
std::string allowed_values(const Key& key);

}  // namespace hgemmsim
