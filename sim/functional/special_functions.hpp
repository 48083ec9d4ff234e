#pragma once

#include "sim/functional/step.hpp"

// What the special-function unit (MUFU) gives, to the bit, from and to the bits of an f32. All but
// tanh take and give subnormals as zero. docs/execution.md states the rule and its sources.
namespace hgemmsim::functional::estimate {

U32 rcp(U32 x);
U32 rsqrt(U32 x);
U32 sqrt(U32 x);
U32 ex2(U32 x);
U32 lg2(U32 x);
/// These two take turns, not radians.
U32 sin(U32 x);
U32 cos(U32 x);
U32 tanh(U32 x);

}  // namespace hgemmsim::functional::estimate
