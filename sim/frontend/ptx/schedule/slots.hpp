#pragma once

#include <cstdint>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// A register allocation: the physical register or predicate (slot) of each virtual register.
struct Slots {
  std::vector<std::uint32_t> first;  ///< The first slot of each virtual register.
  std::uint32_t registers = 0;
  std::uint32_t predicates = 0;
};

/// Linear-scan register allocation without spilling: disjoint live ranges may share a slot.
Slots allocate_slots(const Function& function);

}  // namespace hgemmsim::ptx
