#pragma once

#include <stdexcept>

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// Thrown when a launch proves unfit for sampling, as when a warp that runs alone reaches an
/// instruction that it cannot execute alone, or unfit for Values::without_data. The message is a
/// clause that says why.
class SliceObstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// If an address slice cannot execute the instruction, emits a step that throws SliceObstacle and
/// returns true. Kernels often hold such instructions on paths that a launch never takes.
bool decode_slice_obstacle(StepBuilder& b, bool needed);

}  // namespace hgemmsim::functional
