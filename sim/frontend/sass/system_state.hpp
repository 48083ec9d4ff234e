#pragma once

#include "sim/isa/program.hpp"

namespace hgemmsim::sass {

/// Sets Modifiers::system_state on the shared-memory accesses by which a pair of blocks allocates
/// tensor memory, and on the loads of cluster launch control's responses. They steer the code, and
/// its trace would otherwise seem to depend on all of shared memory and thus on the kernel's data.
void mark_system_state(Program& program);

}  // namespace hgemmsim::sass
