#pragma once

#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// Reads `tensor_maps`, under the limits of the hardware's descriptor, and gives each its address.
std::vector<TensorMapSpec> read_tensor_maps(const YamlValue& maps, const ParamScope& scope,
                                            const std::vector<BufferSpec>& buffers);

/// The map with its buffer at the address in `buffers`.
TensorMap placed_map(const TensorMapSpec& spec, const std::vector<BufferSpec>& buffers);

/// All of the workload's, as the simulated copy engine reads them.
std::vector<TensorMapBytes> encode_tensor_maps(const Workload& workload);

/// Adds the global memory that holds them, for kernels that take a map's address.
void add_tensor_map_regions(const Workload& workload, std::vector<TensorMapBytes>& encoded,
                            std::vector<MemoryRegion>& regions);

}  // namespace hgemmsim
