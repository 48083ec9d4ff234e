#pragma once

#include <algorithm>

#include "sim/isa/instruction.hpp"
#include "sim/isa/opcode_traits.hpp"

namespace hgemmsim {

/// Whether instructions with this opcode have an address.
constexpr bool accesses_memory(Opcode opcode) {
  return class_of(opcode) == OpcodeClass::memory_access;
}

/// The most bytes that one lane of a memory access can move.
inline int widest_access(const Instruction& instruction) {
  const bool is_plain = instruction.opcode == Opcode::ld || instruction.opcode == Opcode::st;
  return is_plain && instruction.address.space == Space::global ? 32 : 16;
}

/// The matrices of an ldmatrix or an stmatrix, for each of which eight lanes give addresses.
inline std::size_t moved_matrices(const Instruction& instruction) {
  if (instruction.opcode == Opcode::stmatrix) return instruction.sources.size();
  return instruction.opcode == Opcode::ldmatrix ? instruction.destinations.size() : 0;
}

constexpr bool multiplies_matrices(Opcode opcode) {
  return opcode == Opcode::mma || opcode == Opcode::wgmma;
}

constexpr bool is_asynchronous(Opcode opcode) {
  return class_of(opcode) == OpcodeClass::asynchronous;
}

/// Whether the operation reads or writes tensor memory, or its allocator's state.
constexpr bool uses_tensor_memory(Opcode opcode) {
  return traits_of(opcode).feature == Feature::tcgen05;
}

/// Whether the operation joins the queue of the tensor cores of tcgen05.
constexpr bool is_tcgen05_work(Opcode opcode) {
  return opcode == Opcode::tcgen05_mma || opcode == Opcode::tmem_cp;
}

/// Whether the operation is asynchronous, and yet moves a fragment for each lane of a whole warp.
constexpr bool has_asynchronous_fragments(Opcode opcode) {
  return opcode == Opcode::wgmma || opcode == Opcode::tmem_ld || opcode == Opcode::tmem_st;
}

constexpr bool is_control(Opcode opcode) { return class_of(opcode) == OpcodeClass::control; }

/// Whether the instruction's meaning depends on a warp having 32 lanes: it takes or gives a mask or
/// a number of a lane, spreads a matrix over the lanes, or acts once for the warp.
inline bool needs_32_lanes(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const auto is_lane_mask = [](const Operand& source) {
    const auto name = static_cast<SpecialRegister>(source.index);
    return source.kind == Operand::Kind::special && name >= SpecialRegister::lanemask_eq &&
           name <= SpecialRegister::lanemask_ge;
  };
  return (class_of(opcode) == OpcodeClass::collective && opcode != Opcode::bar_result) ||
         is_asynchronous(opcode) || opcode == Opcode::ldmatrix || opcode == Opcode::stmatrix ||
         opcode == Opcode::warp_sync || std::ranges::any_of(instruction.sources, is_lane_mask);
}

constexpr bool is_block_barrier(Opcode opcode) {
  return opcode == Opcode::bar_sync || opcode == Opcode::bar_arrive || opcode == Opcode::bar_red;
}

constexpr bool uses_mbarrier(Opcode opcode) {
  return traits_of(opcode).decoder == Decoder::mbarrier;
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
  return traits_of(opcode).decoder == Decoder::bulk_copy;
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
