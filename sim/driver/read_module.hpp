#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/workload/kernel_code.hpp"

// Passes a module's text to the SASS reader or the PTX reader. Each function throws InputError.
namespace hgemmsim {

std::vector<std::string> kernel_names(const KernelText& code);

/// With `module_base`, the kernel's variables have the addresses that module_variables() gives.
Program read_kernel(const KernelText& code, const std::string& kernel, const GpuConfig& gpu,
                    std::optional<std::uint64_t> module_base);

/// The __device__ variables, from `module_base` up, and the __constant__ ones.
std::vector<DeviceVariable> module_variables(const KernelText& code, std::uint64_t module_base);

/// The workload's kernel, read for this GPU, with its variables bound to the workload's buffers.
Program load_program(const Workload& workload, const GpuConfig& gpu, std::optional<Isa> isa,
                     bool as_written = false);

}  // namespace hgemmsim
