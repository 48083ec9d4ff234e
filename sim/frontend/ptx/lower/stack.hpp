#pragma once

#include <cstdint>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

constexpr std::uint32_t kDeepestRecursion = 128;

/// Replaces the Opcode::call and Opcode::ret around each recursive call by code that keeps the live
/// registers in local memory. Register `frame` is the offset of the current copy of the kernel's
/// `local_bytes`. Returns the bytes that a thread then needs.
std::uint32_t build_stack(Function& function, const Operand& frame, std::uint32_t local_bytes);

}  // namespace hgemmsim::ptx
