#pragma once

#include <filesystem>

namespace hgemmsim {

/// The folder that holds configs/, kernels/, traces/ and validate/: $HGEMMSIM_DATA, else that
/// of the installation or the checkout in which this code lies, else the one it was built from.
const std::filesystem::path& data_folder();

bool is_data_folder(const std::filesystem::path& folder);

}  // namespace hgemmsim
