#pragma once

#include <cstdint>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

constexpr std::uint32_t kMaxRecursionDepth = 128;

/// Replaces the Opcode::call and Opcode::ret around each recursive call by code that saves and
/// restores the live registers in local memory. `frame` is the frame pointer: the offset of the
/// current copy of the kernel's `local_bytes`. Returns the stack size per thread.
std::uint32_t build_stack(Function& function, const Operand& frame, std::uint32_t local_bytes);

}  // namespace hgemmsim::ptx
