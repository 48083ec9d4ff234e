#pragma once

#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// Whether instructions with this opcode have an address.
constexpr bool accesses_memory(Opcode opcode) {
  return opcode >= Opcode::ld && opcode <= Opcode::cp_async;
}

/// The matrices of an ldmatrix or an stmatrix, for each of which eight lanes give addresses.
inline std::size_t moved_matrices(const Instruction& instruction) {
  if (instruction.opcode == Opcode::stmatrix) return instruction.sources.size();
  return instruction.opcode == Opcode::ldmatrix ? instruction.destinations.size() : 0;
}

constexpr bool multiplies_matrices(Opcode opcode) {
  return opcode == Opcode::mma || opcode == Opcode::wgmma;
}

/// Whether it belongs to mbarriers, bulk copies, wgmma, the cluster barrier or setmaxnreg. These
/// read or write shared memory unseen, or wait for what does, so nothing that touches memory may
/// move past them.
constexpr bool is_asynchronous(Opcode opcode) {
  return opcode >= Opcode::mbarrier_init && opcode <= Opcode::setmaxnreg;
}

constexpr bool is_block_barrier(Opcode opcode) {
  return opcode == Opcode::bar_sync || opcode == Opcode::bar_arrive || opcode == Opcode::bar_red;
}

constexpr bool uses_mbarrier(Opcode opcode) {
  return opcode >= Opcode::mbarrier_init && opcode <= Opcode::mbarrier_test;
}

constexpr bool waits_for_mbarrier(Opcode opcode) {
  return opcode == Opcode::mbarrier_try || opcode == Opcode::mbarrier_test;
}

/// How many addresses a lane has in a trace; an mbarrier's operand counts as one.
constexpr int address_entries(Opcode opcode) {
  if (opcode == Opcode::cp_async || uses_mbarrier(opcode)) return 2;
  return accesses_memory(opcode) ? 1 : 0;
}

constexpr bool copies_in_bulk(Opcode opcode) {
  return opcode == Opcode::cp_bulk || opcode == Opcode::cp_tensor;
}

/// Calls `visit` on each operand that the instruction reads: guard, sources and addresses.
/// `Self` is Instruction or const Instruction.
template <class Self, class Visit>
void for_each_read(Self& instruction, Visit visit) {
  for (auto* operand : {&instruction.guard, &instruction.address.base, &instruction.address.index,
                        &instruction.copy_to.base, &instruction.copy_to.index}) {
    if (operand->present()) visit(*operand);
  }
  for (auto& operand : instruction.sources) {
    if (operand.present()) visit(operand);
  }
}

}  // namespace hgemmsim
