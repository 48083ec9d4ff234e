#include "sim/frontend/toolchain/find_tool.hpp"

#include <fmt/format.h>

#include <cctype>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

std::string tool_setting(const std::string& name) {
  std::string setting = "HGEMMSIM_" + name;
  for (char& letter : setting) letter = std::toupper(static_cast<unsigned char>(letter));
  return setting;
}

std::vector<fs::path> tool_folders() {
  std::vector<fs::path> folders;
  const auto add_listed = [&](const char* variable, const char* subfolder) {
    for (const std::string_view folder : split(environment_value(variable), ':'))
      if (!folder.empty()) folders.push_back(fs::path(folder) / subfolder);
  };
  if (const fs::path nvcc = environment_value("HGEMMSIM_NVCC"); nvcc.has_parent_path())
    folders.push_back(nvcc.parent_path());
  // The Python package names the folders that hold its environment's wheels. NVIDIA's were
  // installed on purpose, so they come before a system's toolkit. Triton's are older, and come
  // last.
  add_listed("HGEMMSIM_SITE_PACKAGES", "nvidia/cu13/bin");
  add_listed("PATH", "");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const fs::path home = environment_value(variable); !home.empty())
      folders.push_back(home / "bin");
  folders.emplace_back("/usr/local/cuda/bin");
  folders.push_back(data_folder() / ".tools" / "bin");
  add_listed("HGEMMSIM_SITE_PACKAGES", "triton/backends/nvidia/bin");
  return folders;
}

}  // namespace

std::optional<fs::path> find_tool(const std::string& name) {
  const std::string setting = tool_setting(name);
  const std::string_view chosen = environment_value(setting.c_str());
  if (chosen == "none") return std::nullopt;
  if (!chosen.empty()) {
    if (!is_executable(chosen))
      throw InputError({setting}, fmt::format("{} is not a program", chosen));
    return chosen;
  }
  for (const fs::path& folder : tool_folders())
    if (is_executable(folder / name)) return folder / name;
  return std::nullopt;
}

fs::path require_tool(const std::string& name, const std::string& purpose) {
  if (const auto found = find_tool(name)) return *found;
  throw InputError(fmt::format(
      "{0} is needed to {1}, and was not found. It is part of the CUDA Toolkit (conda-forge: "
      "cuda-{2}; pip: hgemmsim[cuda]); put it on PATH or under CUDA_HOME, or set {3}",
      name, purpose, name == "ptxas" ? "nvcc" : name, tool_setting(name)));
}

}  // namespace hgemmsim
