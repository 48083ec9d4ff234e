#pragma once

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// The step function that adds A * B to C for these types. The rows of A, B and C are consecutive,
/// starting at the step's first output. Throws Unsupported.
StepFunction multiplier_of(Type factor, Type sum);

/// Emits an mma that is sparse, or whose A and B are not f16.
void decode_typed_mma(StepBuilder& b);

}  // namespace hgemmsim::functional
