#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace hgemmsim {

struct ToolOutput {
  std::string bytes;
  /// Files that were read but are not part of the key. A change to any makes the entry stale.
  std::vector<std::filesystem::path> dependencies;
  std::string messages;  ///< The tool's standard error.
};

/// $HGEMMSIM_CACHE, or hgemmsim/ under the user's cache folder. Empty if there is none.
std::filesystem::path cache_folder();

/// Memoises `produce` on disk, keyed by the tool and `key`. Any number of processes may share the
/// cache; a damaged entry or a folder that cannot be written only costs time. An output from the
/// cache lists no dependencies.
ToolOutput cached_output(const std::filesystem::path& tool, const std::vector<std::string>& key,
                         const std::function<ToolOutput()>& produce);

}  // namespace hgemmsim
