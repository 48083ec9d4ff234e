#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/isa/program.hpp"
#include "sim/workload/buffers.hpp"

// Buffers that stand for a module's variables, or that hold pointers. Captured launches have them.
namespace hgemmsim {

/// A module's __device__ variables start at a multiple of this.
constexpr std::uint64_t kModuleSpacing = std::uint64_t{1} << 32;

/// Whether this is the address of a __constant__ variable.
constexpr bool is_constant_variable(std::uint64_t address) {
  return address / kModuleSpacing == kConstantVariables / kModuleSpacing;
}

/// Where the readers must place the module's variables; none if no buffer stands for one.
std::optional<std::uint64_t> module_base(const Workload& workload);

/// Checks each buffer that stands for one of `variables`, and gives the program those that are
/// __constant__. Throws InputError.
void bind_variables(const Workload& workload, const std::vector<DeviceVariable>& variables,
                    Program& program);

/// Moves each aligned 64-bit word that points into a buffer of `from` to its place in `to`.
void move_addresses(std::span<std::byte> data, const std::vector<BufferSpec>& from,
                    const std::vector<BufferSpec>& to);

}  // namespace hgemmsim
