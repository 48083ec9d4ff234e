#pragma once

#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// The choices of a map's `type`.
constexpr auto kTensorMapTypes =
    std::to_array<std::pair<std::string_view, Type>>({{"u8", Type::u8},
                                                      {"u16", Type::u16},
                                                      {"u32", Type::u32},
                                                      {"i32", Type::s32},
                                                      {"u64", Type::u64},
                                                      {"i64", Type::s64},
                                                      {"f16", Type::f16},
                                                      {"f32", Type::f32},
                                                      {"f64", Type::f64},
                                                      {"bf16", Type::bf16}});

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
