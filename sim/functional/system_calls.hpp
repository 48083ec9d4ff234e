#pragma once

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// Decodes a call of device printf or assert.
void decode_system_call(StepBuilder& b);

}  // namespace hgemmsim::functional
