#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "sim/cuda/module.hpp"

namespace hgemmsim::cuda {

/// The allocations that the aligned 64-bit words of `bytes` point into, each once.
std::vector<Allocation*> pointed_to(std::span<const std::byte> bytes, AddressSpace& memory);

/// Writes the launch that is about to run as the workload `folder`.yaml. The folder gets its
/// code, its module's variables and all the memory that pointers lead to. Throws InputError.
void capture_launch(const std::filesystem::path& folder, Function& function, const Launch& launch,
                    AddressSpace& memory);

}  // namespace hgemmsim::cuda
