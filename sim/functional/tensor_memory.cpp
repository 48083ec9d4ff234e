#include "sim/functional/tensor_memory.hpp"

#include <fmt/format.h>

#include "sim/functional/block_state.hpp"
#include "sim/functional/lane_math.hpp"

namespace hgemmsim::functional {
namespace {

constexpr U32 kTmemUnits = kTmemColumns / kTmemUnitColumns;

U32 units_from(U32 first, U32 units) { return low_bits(units) << first; }

}  // namespace

U32 TensorMemory::allocate(U32 units, int lane) {
  if (!may_allocate_)
    throw LaneFault{lane, "allocates tensor memory after tcgen05.relinquish_alloc_permit"};
  for (U32 first = 0; first < kTmemUnits; first += units) {
    if ((allocated_ & units_from(first, units)) != 0) continue;
    allocate_at(first, units);
    return first;
  }
  throw LaneFault{lane,
                  fmt::format("hangs: it asks for {} columns of tensor memory, but its block "
                              "already holds {} of the {}",
                              units * kTmemUnitColumns, allocated_columns(), kTmemColumns),
                  KernelFault::Kind::hang};
}

void TensorMemory::allocate_at(U32 first, U32 units) {
  allocated_ |= units_from(first, units);
  const std::size_t rows = (first + units) * kTmemUnitColumns * kTmemLanes / kWarpSize;
  if (rows_.size() < rows) rows_.resize(rows);
}

void TensorMemory::deallocate(U32 unit_mask, int lane) {
  // ptxas 12.9 also clears a mark of the allocation's start, in the upper half of the mask.
  unit_mask &= units_from(0, kTmemUnits);
  if (const U32 free = unit_mask & ~allocated_; free != 0) {
    throw LaneFault{lane, fmt::format("frees column {} of tensor memory, which is not allocated",
                                      std::countr_zero(free) * kTmemUnitColumns)};
  }
  allocated_ &= ~unit_mask;
}

void TensorMemory::require_allocated(U32 first, U32 columns, int lane) const {
  const U32 end = first + columns;
  const U32 first_unit = first / kTmemUnitColumns;
  if (end <= kTmemColumns &&
      (units_from(first_unit, divide_up(end, kTmemUnitColumns) - first_unit) & ~allocated_) == 0)
    return;
  throw LaneFault{lane, fmt::format("uses columns {} to {} of tensor memory, which are not all "
                                    "allocated; its block holds {} columns",
                                    first, end - 1, allocated_columns())};
}

TensorMemory& tensor_memory_of(const Frame& frame, int rank) {
  std::vector<TensorMemory>& memories = frame.block->cluster->tensor_memories;
  memories.resize(frame.block->launch->launch.cluster.count());
  return memories[rank];
}

std::pair<int, int> acting_ranks(const Instruction& instruction, const Frame& frame) {
  const int rank = frame.block->rank;
  if (!instruction.modifiers.pair) return {rank, rank + 1};
  return {rank - rank % 2, rank - rank % 2 + 2};
}

}  // namespace hgemmsim::functional
