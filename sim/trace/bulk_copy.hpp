#pragma once

#include "sim/sync/mbarrier.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// The reason why a bulk copy's source and destination spaces are invalid; null if they are valid.
const char* bulk_copy_fault(const Instruction& copy);

/// Calls `visit(signal, rank)` for each block that receives the copy's data, with the complete-tx
/// signal that follows. In a pair, that signal may go to the other block. A trace does not say
/// where the data of such a copy goes unless it is multicast: `rank` is then that of the signal.
template <class Visit>
void for_each_landing(const Instruction& instruction, const BulkCopy& copy, Visit visit) {
  Signal signal{.barrier = copy.barrier, .bytes = -static_cast<std::int32_t>(copy.bytes)};
  const int side = signal.rank() % 2;
  for_each_bit(copy.multicast != 0 ? copy.multicast : 1U << signal.rank(), [&](int rank) {
    signal.barrier =
        address_in_block(instruction.modifiers.pair ? rank - rank % 2 + side : rank, copy.barrier);
    visit(signal, rank);
  });
}

}  // namespace hgemmsim
