#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// The mangled names of the kernels in a PTX module.
std::vector<std::string> ptx_kernel_names(std::string_view text, const std::string& file);

/// Reads one of those kernels, then lowers and schedules it for this GPU. `registers` is ptxas's
/// count, if known. Throws InputError if the text is damaged or for a later target, or with a list
/// of every instruction that is not supported or that this GPU lacks. With `module_base`, all of
/// the module's variables are placed, from there up, so that its kernels agree on their addresses.
/// Those that are among `placed`, as the module's SASS has them, keep that address. With
/// `as_written`, the statements are neither optimised nor reordered.
Program read_ptx(std::string_view text, const std::string& file, const std::string& kernel,
                 const GpuConfig& gpu, std::optional<std::uint32_t> registers,
                 std::optional<std::uint64_t> module_base = std::nullopt,
                 std::span<const DeviceVariable> placed = {}, bool as_written = false);

/// The module's .global variables, from `module_base` up, and its .const ones, from
/// kConstantVariables up.
std::vector<DeviceVariable> ptx_variables(std::string_view text, const std::string& file,
                                          std::uint64_t module_base);

}  // namespace hgemmsim
