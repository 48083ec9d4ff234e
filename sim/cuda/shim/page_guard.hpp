#pragma once

#include <vector>

#include "sim/cuda/protocol.hpp"

// The part of HostHazards that runs in the program. It protects the pages of the watched ranges. A
// SIGSEGV handler prints a range's warning if the access lies in that range, and always lets the
// access continue.
namespace hgemmsim::cuda {

/// Replaces the watched ranges.
void watch_ranges(std::vector<WatchedRange> ranges);
/// Lifts the protection of these bytes, so that the simulator can read or write them.
void open_pages(Word begin, Word bytes);
/// Protects again the pages that were opened or accessed.
void close_pages();

}  // namespace hgemmsim::cuda

/// Treats a buffer as accessed now. A system call would fail on a protected page, with no signal.
extern "C" void hgemmsim_access(hgemmsim::cuda::Word begin, hgemmsim::cuda::Word bytes,
                                bool writes);
