#pragma once

#include "sim/cuda/calls/call.hpp"

// These functions validate a call's arguments, and build the Work for a stream or a graph node.
namespace hgemmsim::cuda {

CopyWork copy_of(Call& call, const CopyWork& copy, CopyKind kind);
CopyWork copy_of(Call& call, const CopyParameters& parameters);
FillWork fill_of(Call& call, const FillParameters& parameters);
/// The kernel's arguments come from an array of pointers, or else from the driver's `extra` list.
KernelWork kernel_of(Call& call, Handle function, const LaunchRequest& request, Address arguments,
                     Address extra = 0);

/// The memory of a registered variable.
Allocation& memory_of(const Symbol& symbol);

}  // namespace hgemmsim::cuda
