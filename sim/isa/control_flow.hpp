#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// Stands for the end of the program, or of the subroutine, among blocks and instructions.
constexpr std::uint32_t kProgramEnd = 0xffffffff;

/// Instructions `begin` .. `end - 1`. Successors and predecessors are indices of blocks.
struct BasicBlock {
  std::uint32_t begin = 0, end = 0;
  std::vector<std::uint32_t> successors;
  std::vector<std::uint32_t> predecessors;
  /// The immediate post-dominator: the nearest other block on every path to the end, or
  /// kProgramEnd.
  std::uint32_t post_dominator = kProgramEnd;
};

/// The control-flow graph. A call falls through, and its target starts a block. An unguarded ret,
/// exit or trap ends a path; a guarded one is no branch, because the lanes that take it never
/// return.
struct ControlFlow {
  std::vector<BasicBlock> blocks;       ///< In program order.
  std::vector<std::uint32_t> block_of;  ///< The index of each instruction's block.

  /// The PC at which lanes that diverge at branch `pc` reconverge; kProgramEnd if they never do.
  std::uint32_t reconvergence_point(std::uint32_t pc) const {
    const std::uint32_t block = blocks[block_of[pc]].post_dominator;
    return block == kProgramEnd ? kProgramEnd : blocks[block].begin;
  }
};

/// Whether the instruction has a guard that can be false.
bool is_guarded(const Instruction& instruction);

/// Whether control can pass to the next instruction.
bool falls_through(const Instruction& instruction);

/// Builds the control-flow graph. A target outside the program makes no edge.
ControlFlow analyse_control_flow(std::span<const Instruction> instructions);

}  // namespace hgemmsim
