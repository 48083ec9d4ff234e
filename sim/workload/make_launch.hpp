#pragma once

#include <vector>

#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// The workload's launch, with its `args` packed into `parameters` and each buffer and tensor map
/// at the address in its spec. `maps` has one entry for each of Workload::tensor_maps. Throws
/// InputError if the arguments do not fit.
Launch make_launch(const Workload& workload, const std::vector<Parameter>& parameters,
                   const std::vector<TensorMapBytes>& maps);

/// Builds the launch with the simulator's own encoding of the tensor maps.
Launch make_launch(const Workload& workload, const std::vector<Parameter>& parameters);

/// Builds the launch that the simulator runs, with the kernel's directives applied too.
Launch make_launch(const Workload& workload, const Program& program);

}  // namespace hgemmsim
