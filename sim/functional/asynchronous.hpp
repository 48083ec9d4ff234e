#pragma once

#include "sim/functional/step_builder.hpp"
#include "sim/sync/mbarrier.hpp"

// Mbarriers, bulk copies and wgmma all take effect as they are executed. Whoever drives the trace
// holds a warp that waits for them, so a kernel that waits as it should cannot tell. The hazard
// checks report one that does not.
namespace hgemmsim::functional {

void decode_mbarrier(StepBuilder& b);
/// Without `move_data`, a copy is only checked, recorded and counted by its mbarrier.
void decode_bulk_copy(StepBuilder& b, bool move_data);
/// A tensor prefetch is a nop whose sources are the map's address, 0 and the coordinates. It only
/// checks them.
inline bool prefetches_tensor(const Instruction& instruction) {
  return instruction.opcode == Opcode::nop && instruction.sources.size() > 2;
}
void decode_tensor_prefetch(StepBuilder& b);
/// Without `multiply`, only the addresses of the factors are checked.
void decode_wgmma(StepBuilder& b, bool multiply);

/// Rows that hold the value of an address: 32 bits in the shared space, else 64.
Slot address_value(StepBuilder& b, const Address& form);

/// Checks that an mbarrier can lie at a shared address, which may name another block, and returns
/// the address as a trace has it.
U32 locate_mbarrier(const Frame& frame, int lane, U32 address);
/// Updates the state in shared memory, and returns what it was.
U64 apply_signal(const Frame& frame, int lane, const Signal& signal);

}  // namespace hgemmsim::functional
