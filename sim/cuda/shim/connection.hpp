#pragma once

#include "sim/cuda/protocol.hpp"

/// Has the simulator carry out a call, and returns its result.
extern "C" hgemmsim::cuda::Word hgemmsim_forward(const char* function,
                                                 const hgemmsim::cuda::CallWords& words);
