#include "sim/frontend/toolchain/find_tool.hpp"

#include <fmt/format.h>

#include <cctype>
#include <utility>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

thread_local bool tools_are_hidden = false;

std::string tool_setting(const std::string& name) {
  std::string setting = "HGEMMSIM_" + name;
  for (char& letter : setting) letter = std::toupper(static_cast<unsigned char>(letter));
  return setting;
}

/// The places where the tool may be, in order of preference.
std::vector<fs::path> tool_files(const std::string& name) {
  std::vector<fs::path> files;
  const auto add_listed = [&](const char* variable, const std::string& file) {
    for (const std::string_view folder : split(environment_value(variable), ':'))
      if (!folder.empty()) files.push_back(fs::path(folder) / file);
  };
  if (const fs::path nvcc = environment_value("HGEMMSIM_NVCC"); nvcc.has_parent_path())
    files.push_back(nvcc.parent_path() / name);
  // The Python package names the folders that hold its environment's wheels. NVIDIA's were
  // installed on purpose, so they come before a system's toolkit.
  add_listed("HGEMMSIM_SITE_PACKAGES", "nvidia/cu13/bin/" + name);
  add_listed("PATH", name);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const fs::path home = environment_value(variable); !home.empty())
      files.push_back(home / "bin" / name);
  files.push_back(fs::path("/usr/local/cuda/bin") / name);
  files.push_back(data_folder() / ".tools" / "bin" / name);
  // Triton's tools are older, and come last. Its ptxas for Blackwell is the later of its two, and
  // takes every target. The other one serialises wgmma instructions that later releases overlap.
  for (const char* suffix : {"-blackwell", ""})
    add_listed("HGEMMSIM_SITE_PACKAGES", "triton/backends/nvidia/bin/" + name + suffix);
  return files;
}

}  // namespace

WithoutTools::WithoutTools() : were_hidden_(std::exchange(tools_are_hidden, true)) {}

WithoutTools::~WithoutTools() { tools_are_hidden = were_hidden_; }

std::optional<fs::path> find_tool(const std::string& name) {
  if (tools_are_hidden) return std::nullopt;
  const std::string setting = tool_setting(name);
  const std::string_view chosen = environment_value(setting.c_str());
  if (chosen == "none") return std::nullopt;
  if (!chosen.empty()) {
    if (!is_executable(chosen))
      throw InputError({setting}, fmt::format("{} is not a program", chosen));
    return chosen;
  }
  for (const fs::path& file : tool_files(name))
    if (is_executable(file)) return file;
  return std::nullopt;
}

fs::path require_tool(const std::string& name, const std::string& purpose) {
  if (const auto found = find_tool(name)) return *found;
  if (tools_are_hidden) {
    throw InputError(fmt::format("{} is needed to {}, but the lab runs only stored code and PTX",
                                 name, purpose));
  }
  throw InputError(fmt::format(
      "{0} is needed to {1}, and was not found. It is part of the CUDA Toolkit (conda-forge: "
      "cuda-{2}; pip: hgemmsim[cuda]); put it on PATH or under CUDA_HOME, or set {3}",
      name, purpose, name == "ptxas" ? "nvcc" : name, tool_setting(name)));
}

}  // namespace hgemmsim
