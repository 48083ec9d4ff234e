#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// A YAML value that knows where it was written. Every accessor throws a located InputError when
/// the value has another form.
struct YamlValue {
  enum class Kind { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  Location where;
  std::string key;  ///< Its name in the enclosing map.
  std::string text;
  std::vector<YamlValue> children;  ///< Items or entries, in file order.

  const std::string& scalar() const;
  const std::vector<YamlValue>& list() const;
  const std::vector<YamlValue>& entries() const;

  /// The entry of a map with this key, in any letter case, or null.
  const YamlValue* find(std::string_view name) const;
  const YamlValue& at(std::string_view name) const;
  /// Refuses entries with any other key, naming the nearest of these.
  void allow_only(const std::vector<std::string>& names) const;
};

/// Reads one document. Refuses repeated keys, files over 4 MiB, nesting deeper than 32 and more
/// than 200,000 values or 16 MiB of text once aliases are expanded.
YamlValue read_yaml_file(const std::filesystem::path& path);
YamlValue parse_yaml(const std::string& text, const std::string& file);

}  // namespace hgemmsim
