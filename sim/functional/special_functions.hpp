#pragma once

#include "sim/functional/step.hpp"

// A bit-exact model of the special-function unit (MUFU), on the bits of f32 values. All but tanh
// flush subnormal inputs and results to zero. docs/execution.md states the rule and its sources.
namespace hgemmsim::functional::estimate {

U32 rcp(U32 x);
U32 rsqrt(U32 x);
U32 sqrt(U32 x);
U32 ex2(U32 x);
U32 lg2(U32 x);
/// sin and cos take their argument in revolutions, not radians.
U32 sin(U32 x);
U32 cos(U32 x);
U32 tanh(U32 x);

}  // namespace hgemmsim::functional::estimate
