#pragma once

#include <cstdint>

#include "sim/cuda/protocol.hpp"

// What the preloaded library's clocks offer to the other shims.
extern "C" {

/// Bracket each CUDA call.
void hgemmsim_begin_call();
void hgemmsim_end_call(const hgemmsim::cuda::GpuStatus& status);

/// Reads the clocks, and returns the nanoseconds by which they are ahead of real time.
std::int64_t hgemmsim_clock_lead();
}
