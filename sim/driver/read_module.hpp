#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/workload/kernel_code.hpp"

// Hands a module's text to the reader for its kind. Each throws InputError.
namespace hgemmsim {

std::vector<std::string> kernel_names(const KernelText& code);

/// With `module_base`, the variables lie where module_variables() says.
Program read_kernel(const KernelText& code, const std::string& kernel, const GpuConfig& gpu,
                    std::optional<std::uint64_t> module_base);

/// The __device__ variables, from `module_base` up, and the __constant__ ones.
std::vector<DeviceVariable> module_variables(const KernelText& code, std::uint64_t module_base);

}  // namespace hgemmsim
