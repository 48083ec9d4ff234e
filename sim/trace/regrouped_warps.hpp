#pragma once

#include <memory>

#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

/// Replays a block of a trace file, whose warps have 32 lanes, as warps of 16 or 64. A warp of 16
/// has the events in which some of its lanes are active. A warp of 64 joins the events of two warps
/// where they are at the same instruction; elsewhere the one with the lower PC goes first. The
/// program must have no instruction that needs_32_lanes().
std::unique_ptr<BlockTrace> open_regrouped_block(const TraceFile& file, std::uint64_t block,
                                                 int warp_size);

}  // namespace hgemmsim
