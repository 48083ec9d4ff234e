#pragma once

#include <filesystem>

namespace hgemmsim {

/// The folder that holds configs/, kernels/, traces/ and validate/: $HGEMMSIM_DATA, else the
/// nearest such folder above the running program, else the source tree it was built from.
const std::filesystem::path& data_folder();

}  // namespace hgemmsim
