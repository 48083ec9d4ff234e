#pragma once

#include "sim/sync/mbarrier.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// The reason why a bulk copy's source and destination spaces are invalid; null if they are valid.
const char* bulk_copy_fault(const Instruction& copy);

/// Calls `visit` with the complete-tx signal that each destination block gets when the data
/// arrives.
template <class Visit>
void for_each_landing(const BulkCopy& copy, Visit visit) {
  Signal signal{.barrier = copy.barrier, .bytes = -static_cast<std::int32_t>(copy.bytes)};
  for_each_bit(copy.multicast != 0 ? copy.multicast : 1U << signal.rank(), [&](std::uint32_t rank) {
    signal.barrier = rank << kRankShift | (copy.barrier & kSharedOffsetMask);
    visit(signal);
  });
}

}  // namespace hgemmsim
