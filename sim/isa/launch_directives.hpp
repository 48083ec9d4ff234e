#pragma once

#include <optional>

#include "sim/base/error.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// A launch's cluster is not what the kernel's directives allow. CUDA has an error code for this.
class ClusterSizeError : public InputError {
 public:
  using InputError::InputError;
};

/// Turns the grid and the block that a launch call gives into those that run, and sets the cluster,
/// as the driver does. `cluster` is absent if the call gives none.
///
/// Throws ClusterSizeError, or InputError if the block or the grid does not suit the kernel.
void apply_launch_directives(const Program& program, std::optional<Dim3> cluster, Launch& launch);

/// The grid that a launch call gives to get this launch.
Dim3 grid_in_call(const Program& program, const Launch& launch);

}  // namespace hgemmsim
