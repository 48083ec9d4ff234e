#pragma once

#include <filesystem>

namespace hgemmsim {

/// The folder that holds configs/, kernels/, traces/ and validate/: $HGEMMSIM_DATA if it is
/// set, else the installation or checkout that holds this binary, else the source tree.
const std::filesystem::path& data_folder();

inline bool is_data_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / "configs" / "compilers", ignored) &&
         exists(folder / "traces" / "listings", ignored);
}

}  // namespace hgemmsim
