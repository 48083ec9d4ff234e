#pragma once

#include "sim/isa/operand_access.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::sampling {

/// Calls `on_access(event, addresses)` for each load, store, atomic and cp.async of a chunk that
/// may reach global memory, and `on_copy(event, copy)` for each bulk copy that does.
template <class OnAccess, class OnCopy>
void for_each_global_access(const Program& program, const TraceChunk& chunk, OnAccess on_access,
                            OnCopy on_copy) {
  const LaneAddresses* addresses = chunk.addresses.data();
  const BulkCopy* copies = chunk.copies.data();
  for (const TraceEvent& event : chunk.events) {
    if (event.flags == 0) continue;
    const Instruction& instruction = program.instructions[event.pc];
    if ((event.flags & TraceEvent::has_addresses) != 0) {
      const Space space = instruction.address.space;
      if (space == Space::global || space == Space::generic) on_access(event, *addresses);
      addresses += address_entries(instruction.opcode);
    } else if ((event.flags & TraceEvent::signals) != 0 && copies_in_bulk(instruction.opcode)) {
      const bool is_global =
          instruction.address.space != Space::shared || instruction.copy_to.space != Space::shared;
      for (int i = 0; i < event.value; ++i, ++copies) {
        if (is_global) on_copy(event, *copies);
      }
    }
  }
}

/// Calls `visit(pc, address)` with the first address of each such access or copy. The address is 0
/// for a copy that reads nothing.
template <class Visit>
void for_each_first_address(const Program& program, const TraceChunk& chunk, Visit visit) {
  for_each_global_access(
      program, chunk,
      [&](const TraceEvent& event, const LaneAddresses& addresses) {
        visit(event.pc, addresses[std::countr_zero(event.enabled)]);
      },
      [&](const TraceEvent& event, const BulkCopy& copy) {
        visit(event.pc, copy.row_bytes == 0 ? 0 : copy.address);
      });
}

}  // namespace hgemmsim::sampling
