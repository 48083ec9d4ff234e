#pragma once

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// printf and assert.
void decode_system_call(StepBuilder& b);

}  // namespace hgemmsim::functional
