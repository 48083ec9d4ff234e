#pragma once

#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// Reads `tensor_maps`, enforces the limits of a TMA descriptor, and assigns each map an address.
std::vector<TensorMapSpec> read_tensor_maps(const YamlValue& maps, const ParamScope& scope,
                                            const std::vector<BufferSpec>& buffers);

/// Throws InputError if a box is larger than the shared memory of an SM, as the driver would.
void check_box_sizes(const Workload& workload, std::uint64_t shared_bytes);

/// The map with its buffer at the address in `buffers`.
TensorMap placed_map(const TensorMapSpec& spec, const std::vector<BufferSpec>& buffers);

/// The workload's tensor maps, encoded as the simulator's TMA descriptors.
std::vector<TensorMapBytes> encode_tensor_maps(const Workload& workload);

/// Places the descriptors in global memory, for kernels that take a map's address.
void add_tensor_map_regions(const Workload& workload, std::vector<TensorMapBytes>& encoded,
                            std::vector<MemoryRegion>& regions);

}  // namespace hgemmsim
