#pragma once

#include "sim/cuda/calls/call.hpp"

// Checks a call's arguments, and makes the work that streams and graphs take alike.
namespace hgemmsim::cuda {

CopyWork copy_of(Call& call, const CopyWork& copy, CopyKind kind);
CopyWork copy_of(Call& call, const CopyParameters& parameters);
FillWork fill_of(Call& call, const FillParameters& parameters);
/// The arguments are an array of pointers, or else in the driver's `extra`.
KernelWork kernel_of(Call& call, Handle function, const LaunchRequest& request, Address arguments,
                     Address extra = 0);

/// The memory of a registered variable.
Allocation& memory_of(const Symbol& symbol);

}  // namespace hgemmsim::cuda
