#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// A YAML node with its file and line. An accessor throws InputError, with that location, if the
/// node is of another kind.
struct YamlValue {
  enum class Kind { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  Location where;
  std::string key;  ///< The node's key in the enclosing map.
  std::string text;
  std::vector<YamlValue> children;  ///< Items or entries, in file order.

  const std::string& scalar() const;
  const std::vector<YamlValue>& list() const;
  const std::vector<YamlValue>& entries() const;

  /// The entry of a map with this key, in any letter case, or null.
  const YamlValue* find(std::string_view name) const;
  const YamlValue& at(std::string_view name) const;
  /// Throws InputError for a key that is not in `names`, suggesting the most similar one.
  void allow_only(const std::vector<std::string>& names) const;
};

/// Reads one document. Refuses repeated keys, files over 4 MiB, nesting deeper than 32 and more
/// than 200,000 values or 16 MiB of text once aliases are expanded.
YamlValue read_yaml_file(const std::filesystem::path& path);
YamlValue parse_yaml(const std::string& text, const std::string& file);

}  // namespace hgemmsim
