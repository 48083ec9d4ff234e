#pragma once

#include "sim/isa/program.hpp"

namespace hgemmsim::sass {

/// ptxas surrounds tcgen05.alloc and tcgen05.dealloc with tests, which trap on a misuse. This makes
/// their branches go the way of a correct program, since execution checks the same rules and says
/// more about a fault. The trace then does not seem to depend on the shared memory that they read.
void pass_guardrails(Program& program);

}  // namespace hgemmsim::sass
