#include "sim/base/data_folder.hpp"

#include <cstdlib>

namespace hgemmsim {
namespace {

std::filesystem::path find_data_folder() {
  namespace fs = std::filesystem;
  if (const char* chosen = std::getenv("HGEMMSIM_DATA")) return chosen;
  std::error_code ignored;
  fs::path folder = fs::read_symlink("/proc/self/exe", ignored);
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    if (fs::exists(folder / "configs", ignored) && fs::exists(folder / "kernels", ignored) &&
        fs::exists(folder / "traces", ignored))
      return folder;
  }
  return HGEMMSIM_SOURCE_DIR;
}

}  // namespace

const std::filesystem::path& data_folder() {
  static const std::filesystem::path folder = find_data_folder();
  return folder;
}

}  // namespace hgemmsim
