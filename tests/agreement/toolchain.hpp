#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "sim/base/platform/data_folder.hpp"
#include "tests/scoped_variable.hpp"

namespace hgemmsim {

/// The CUDA releases that fetch_toolchains, in tools/packages.sh, puts in .tools/toolchains.
inline constexpr std::array kToolchains = {"12.0", "12.9", "13.5"};
constexpr const char* kNoToolchain = "this release is not in .tools/toolchains; .ci/run fetches it";

/// While it lives, the ptxas of this release is used, and its nvdisasm if that was fetched too.
class Toolchain {
 public:
  explicit Toolchain(const std::string& release)
      : ptxas_("HGEMMSIM_PTXAS", tool(release, "ptxas")) {
    if (std::filesystem::exists(tool(release, "nvdisasm")))
      nvdisasm_.emplace("HGEMMSIM_NVDISASM", tool(release, "nvdisasm"));
  }

  static bool is_fetched(const std::string& release) {
    return std::filesystem::exists(tool(release, "ptxas"));
  }

 private:
  static std::filesystem::path tool(const std::string& release, const char* name) {
    return data_folder() / ".tools" / "toolchains" / release / name;
  }

  ScopedVariable ptxas_;
  std::optional<ScopedVariable> nvdisasm_;
};

/// ptxas refuses a later .version than its own, even if it knows every instruction.
inline std::string as_ptx_of_cuda_12_0(std::string ptx) {
  const std::size_t start = ptx.find("\n.version ") + 1;
  return ptx.replace(start, ptx.find('\n', start) - start, ".version 8.0");
}

}  // namespace hgemmsim
