#pragma once

#include "sim/isa/program.hpp"

namespace hgemmsim::sass {

/// Prepares code that allocates tensor memory, or that uses cluster launch control, so that its
/// trace does not seem to depend on all of shared memory and thus on the kernel's data.
///
/// ptxas surrounds tcgen05.alloc and tcgen05.dealloc with tests, which trap on a misuse. Their
/// branches are made to go the way of a correct program, since execution checks the same rules and
/// says more about a fault. The accesses that still steer the code get Modifiers::system_state.
void mark_system_state(Program& program);

}  // namespace hgemmsim::sass
