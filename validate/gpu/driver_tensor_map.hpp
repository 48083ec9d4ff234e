#pragma once

#include "sim/isa/tensor_map.hpp"
#include "validate/gpu/real_gpu.hpp"

namespace hgemmsim {

/// The driver's own encoding of a map, whose address must be one on the GPU.
TensorMapBytes encode_with_driver(const RealGpu& gpu, const TensorMap& map);

}  // namespace hgemmsim
