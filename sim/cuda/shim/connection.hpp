#pragma once

#include "sim/cuda/protocol.hpp"

/// Sends a call to the simulator, and returns its result.
extern "C" hgemmsim::cuda::Word hgemmsim_forward(const char* function,
                                                 const hgemmsim::cuda::CallWords& words);
