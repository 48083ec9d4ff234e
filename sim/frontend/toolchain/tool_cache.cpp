#include "sim/frontend/toolchain/tool_cache.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <optional>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"

// An entry is the hash of the rest of it, a line "HASH PATH" for each dependency, an empty line,
// the tool's messages, a zero byte, and the output.
namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCacheVersion = "v2";
constexpr std::size_t kHashDigits = 64;

/// A tool is identified by its path, size and time stamp, since asking for its version would start
/// a process.
std::string entry_name(const fs::path& tool, const std::vector<std::string>& key) {
  std::error_code ignored;
  std::string identity =
      fmt::format("{} {} {}", fs::canonical(tool, ignored).string(), fs::file_size(tool, ignored),
                  fs::last_write_time(tool, ignored).time_since_epoch().count());
  for (const std::string& part : key) identity += fmt::format("\n{}:{}", part.size(), part);
  return sha256(identity);
}

std::optional<ToolOutput> read_cache_entry(const fs::path& path) try {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return std::nullopt;
  const std::string entry = read_file(path);
  const std::string_view body = std::string_view(entry).substr(std::min(kHashDigits, entry.size()));
  const std::size_t end = body.find("\n\n");
  const std::size_t zero = body.find('\0', end);
  if (!entry.starts_with(sha256(body)) || zero == std::string_view::npos) return std::nullopt;
  for (const std::string_view line : split(body.substr(0, end), '\n')) {
    if (line.size() > kHashDigits &&
        !line.starts_with(sha256(read_file(line.substr(kHashDigits + 1)))))
      return std::nullopt;
  }
  return ToolOutput{.bytes = std::string(body.substr(zero + 1)),
                    .messages = std::string(body.substr(end + 2, zero - end - 2))};
} catch (const InputError&) {
  return std::nullopt;
}

void write_cache_entry(const fs::path& path, const ToolOutput& output) try {
  std::string body;
  for (const fs::path& file : output.dependencies)
    body += fmt::format("\n{} {}", sha256(read_file(file)), file.string());
  std::string messages = output.messages;
  std::erase(messages, '\0');
  body += "\n\n" + messages + '\0' + output.bytes;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  write_file(path, sha256(body) + body);
} catch (const InputError& error) {
  spdlog::warn("the compiler's output was not cached: {}", error.what());
}

}  // namespace

fs::path cache_folder() {
  if (fs::path chosen = environment_value("HGEMMSIM_CACHE"); !chosen.empty()) return chosen;
  if (const fs::path xdg = environment_value("XDG_CACHE_HOME"); !xdg.empty())
    return xdg / "hgemmsim";
  const fs::path home = environment_value("HOME");
  return home.empty() ? home : home / ".cache" / "hgemmsim";
}

ToolOutput cached_output(const fs::path& tool, const std::vector<std::string>& key,
                         const std::function<ToolOutput()>& produce) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return produce();
  const fs::path entry = folder / kCacheVersion / entry_name(tool, key);
  if (auto hit = read_cache_entry(entry)) return std::move(*hit);
  ToolOutput output = produce();
  write_cache_entry(entry, output);
  return output;
}

}  // namespace hgemmsim
