#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/frontend/ptx/syntax/kernel.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::ptx {

constexpr std::uint32_t kParameterBank = 0;

constexpr std::uint64_t kMaxLocalBytes = 512 << 10;

/// A variable's address and size within its state space. A call's parameter has no bytes and is
/// held in registers, unless its address is taken: then it lies in local memory.
struct Placement {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

/// Assigns addresses to the parameters and the variables that the kernel names, and records their
/// sizes and initial contents in `program`, whose shared_base and parameter_base must be set. The
/// result is indexed as Kernel::variables. For `module_base` and `placed`, see read_ptx(). Throws
/// InputError.
std::vector<Placement> lay_out(const Kernel& kernel, Program& program,
                               std::optional<std::uint64_t> module_base,
                               std::span<const DeviceVariable> placed = {});

}  // namespace hgemmsim::ptx
