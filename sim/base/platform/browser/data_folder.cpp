#include "sim/base/platform/data_folder.hpp"

namespace hgemmsim {

/// The lab's worker writes the data files here, in Emscripten's file system in memory.
const std::filesystem::path& data_folder() {
  static const std::filesystem::path folder = "/hgemmsim";
  return folder;
}

}  // namespace hgemmsim
