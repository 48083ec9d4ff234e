#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/isa/program.hpp"
#include "sim/workload/buffers.hpp"

// Buffers that represent a module's variables or contain pointers, as in captured launches.
namespace hgemmsim {

/// A module's __device__ variables start at a multiple of this.
constexpr std::uint64_t kModuleSpacing = std::uint64_t{1} << 32;

/// Whether this is the address of a __constant__ variable.
constexpr bool is_constant_variable(std::uint64_t address) {
  return address / kModuleSpacing == kConstantVariables / kModuleSpacing;
}

/// The base address of the module's variables; none if no buffer represents one.
std::optional<std::uint64_t> module_base(const Workload& workload);

/// Checks each buffer that represents one of `variables`, and copies the __constant__ ones into the
/// program. Throws InputError.
void bind_variables(const Workload& workload, const std::vector<DeviceVariable>& variables,
                    Program& program);

/// Relocates each aligned 64-bit word that points into a buffer of `from` to the same offset in
/// `to`.
void move_addresses(std::span<std::byte> data, const std::vector<BufferSpec>& from,
                    const std::vector<BufferSpec>& to);

}  // namespace hgemmsim
