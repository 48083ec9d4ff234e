#pragma once

#include <cstdint>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// Where each virtual register lies among a Program's registers or predicates.
struct Slots {
  std::vector<std::uint32_t> first;  ///< For each virtual register.
  std::uint32_t registers = 0;
  std::uint32_t predicates = 0;
};

/// Gives registers that are never live together the same slot.
Slots pack_slots(const Function& function);

}  // namespace hgemmsim::ptx
