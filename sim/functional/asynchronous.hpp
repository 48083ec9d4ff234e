#pragma once

#include "sim/functional/step_builder.hpp"
#include "sim/sync/mbarrier.hpp"

// Functional execution of asynchronous operations. Mbarrier operations, bulk (TMA) copies, wgmma
// and tcgen05 take effect as soon as they execute. The consumer of the trace stalls a warp that
// waits for them, so a correctly synchronised kernel sees no difference. The hazard checks report a
// kernel that does not wait.
namespace hgemmsim::functional {

void decode_mbarrier(StepBuilder& b);
/// Without `move_data`, a copy is only checked, recorded and counted by its mbarrier.
void decode_bulk_copy(StepBuilder& b, bool move_data);
/// A tensor prefetch is a nop whose sources are the tensor map's address, 0 and the coordinates.
/// Executing it only validates these operands.
inline bool prefetches_tensor(const Instruction& instruction) {
  return instruction.opcode == Opcode::nop && instruction.sources.size() > 2;
}
void decode_tensor_prefetch(StepBuilder& b);
/// Without `multiply`, only the addresses of the A and B operands are checked.
void decode_wgmma(StepBuilder& b, bool multiply);

/// Unless they are `needed`, operations on tensor memory only give their trace events a value.
void decode_tensor_memory(StepBuilder& b, bool needed);
void decode_tcgen05_mma(StepBuilder& b, bool needed);

/// Emits the steps that compute an effective address: 32 bits in the shared space, else 64.
Slot address_value(StepBuilder& b, const Address& form);

/// Validates an mbarrier's shared address, which may be in another block of the cluster. Returns
/// the address in trace form, with the block's rank in the top byte.
U32 locate_mbarrier(const Frame& frame, int lane, U32 address);
/// Applies an operation to an mbarrier in shared memory, and returns its previous state.
U64 apply_signal(const Frame& frame, int lane, const Signal& signal);

}  // namespace hgemmsim::functional
