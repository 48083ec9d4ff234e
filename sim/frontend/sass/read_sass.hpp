#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// The mangled names of the kernels in the output of `nvdisasm -hex -gi`.
std::vector<std::string> sass_kernel_names(std::string_view listing, const std::string& file);

/// Reads one of those kernels. Throws InputError if the listing is damaged or for another target,
/// or with a list of every instruction that is not supported or that this GPU lacks.
Program read_sass(std::string_view listing, const std::string& file, const std::string& kernel,
                  const GpuConfig& gpu, std::uint64_t variable_base = kDeviceVariableBase);

/// The module's __device__ variables, from `variable_base` up, and its __constant__ ones, from
/// kConstantVariables up.
std::vector<DeviceVariable> sass_variables(std::string_view listing, const std::string& file,
                                           std::uint64_t variable_base);

}  // namespace hgemmsim
