#pragma once

#include "sim/isa/group_scratch.hpp"

// The grid barrier of cooperative groups keeps its counter in global memory that the driver
// provides. Code finds the address at Abi::grid_workspace_word, which PTX calls %envreg1 and
// %envreg2.
namespace hgemmsim {

constexpr std::uint64_t kGridWorkspace = 0x7b00'0000'0000;
constexpr std::uint32_t kGridWorkspaceBytes = 8;

inline bool uses_grid_workspace(const Program& program) {
  return reads_driver_word(program, abi_of(program).grid_workspace_word);
}

}  // namespace hgemmsim
