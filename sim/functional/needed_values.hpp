#pragma once

#include <map>
#include <vector>

#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// The backward slice that timing needs: for each instruction, whether what it writes to registers
/// or memory can reach an address, a branch, a barrier or a guard. Each memory space counts as one
/// variable that no store kills, except that register spill slots are treated as registers are.
std::vector<bool> find_needed_values(const Program& program);

/// As find_needed_values(), for a run that stops at a needed access to global memory. No global
/// store is then needed.
std::vector<bool> find_needed_values_without_data(const Program& program);

/// The part of that slice which decides the addresses outside local memory, the trip counts of
/// loops and the operands of barriers. The rest decides only guards and if statements.
std::vector<bool> find_structural_values(const Program& program);

/// The instructions that timing depends on. Unlike find_needed_values(), it leaves out the guards
/// of plain computations, so it cannot tell which of their lanes are enabled. It also follows no
/// value through global or shared memory: a run must stop where it needs one.
struct TimingSlice {
  std::vector<bool> needed;
  /// For the target of each backward branch, the variables that needed instructions go on to read.
  std::map<std::uint32_t, std::vector<std::uint32_t>> live_at_loop_heads;
};
TimingSlice find_timing_slice(const Program& program);

/// Whether an access can touch this space.
constexpr bool may_touch(const Address& address, Space space) {
  return address.space == space || (address.space == Space::generic && space != Space::constant);
}

/// The variables that are live at the kernel's entry: read before they are written on some path.
std::vector<std::uint32_t> find_variables_read_before_written(const Program& program);

/// Calls `visit` with each variable that an operand names. A program's variables are its registers
/// and then its predicates. Indices out of range are left for the decoder to report.
template <class Visit>
void for_each_variable(const Program& program, const Operand& operand, Visit visit) {
  if (operand.kind == Operand::Kind::predicate && operand.index < program.predicate_slots) {
    visit(program.register_slots + operand.index);
  } else if (operand.kind == Operand::Kind::reg) {
    for (std::uint32_t word = 0; word < operand.words; ++word) {
      if (std::uint64_t{operand.index} + word < program.register_slots) visit(operand.index + word);
    }
  }
}

/// Whether the kernel has the fence that acquires a tensor map (a strong nop), which must follow an
/// edit of one. The kernel's copies then depend on what it writes to global memory.
bool may_edit_tensor_maps(const Program& program);

}  // namespace hgemmsim::functional
