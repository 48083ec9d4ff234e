#pragma once

#include <memory>
#include <span>

#include "sim/cuda/address_space.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::cuda {

/// A source with the same events, which fills `log` with its accesses to managed memory. `paging`
/// and `log` must outlive it.
std::unique_ptr<TraceSource> record_pages(std::unique_ptr<TraceSource> source, const Paging& paging,
                                          int page_bytes, PageLog& log);

/// The log of a launch that is not executed, whose blocks are taken to read these allocations from
/// start to end.
PageLog sequential_pages(std::span<Allocation* const> allocations, int page_bytes,
                         std::uint64_t blocks);

}  // namespace hgemmsim::cuda
