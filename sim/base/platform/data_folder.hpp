#pragma once

#include <filesystem>

namespace hgemmsim {

/// The folder that holds configs/, kernels/, traces/ and validate/: $HGEMMSIM_DATA if it is
/// set, else the installation or checkout that holds this binary, else the source tree.
const std::filesystem::path& data_folder();

bool is_data_folder(const std::filesystem::path& folder);

}  // namespace hgemmsim
