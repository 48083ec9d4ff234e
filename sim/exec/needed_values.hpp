#pragma once

#include <vector>

#include "sim/isa/program.hpp"

namespace hgemmsim::exec {

/// For each instruction, whether what it writes to registers or memory can reach an address, a
/// branch, a barrier or a guard. Each memory space counts as one variable that no store kills.
std::vector<bool> find_needed_values(const Program& program);

/// Whether an access can touch this space.
constexpr bool may_touch(const Address& address, Space space) {
  return address.space == space || (address.space == Space::generic && space != Space::constant);
}

}  // namespace hgemmsim::exec
