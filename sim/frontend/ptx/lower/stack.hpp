#pragma once

#include <cstdint>

#include "sim/frontend/ptx/ir/function.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::ptx {

constexpr std::uint32_t kMaxRecursionDepth = 128;

/// Replaces the Opcode::call and Opcode::ret around each recursive call by code that saves and
/// restores the live registers in local memory. `frame` is the frame pointer: the offset of the
/// current copy of the kernel's `local_bytes`. Sets the program's frame size and stack size.
void build_stack(Function& function, const Operand& frame, Program& program);

}  // namespace hgemmsim::ptx
