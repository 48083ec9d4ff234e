#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "sim/workload/workload.hpp"

// NumPy's .npy format.
namespace hgemmsim {

/// Fills `data` from `buffer.file`, in either byte order and either axis order. Throws InputError
/// unless the file has the buffer's type and shape.
void read_npy(const BufferSpec& buffer, std::span<std::byte> data);

void write_npy(const std::filesystem::path& path, const BufferSpec& buffer,
               std::span<const std::byte> data);

}  // namespace hgemmsim
