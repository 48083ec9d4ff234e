#pragma once

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// The step that adds A * B to C, given the rows of A, B and C one after another from its first
/// output. Throws Unsupported.
StepFunction multiplier_of(Type factor, Type sum);

/// Emits an mma that is sparse, or whose factors are not f16.
void decode_typed_mma(StepBuilder& b);

}  // namespace hgemmsim::functional
