#pragma once

#include <cstdint>

#include "sim/trace/trace_source.hpp"

namespace hgemmsim::cuda {

/// Runs a launch without timing, and gives a hash of its instructions, lanes and addresses. Two
/// launches with the same hash take the same time, whatever values they computed.
std::uint64_t run_and_digest_paths(TraceSource& source, int resident_blocks);

}  // namespace hgemmsim::cuda
