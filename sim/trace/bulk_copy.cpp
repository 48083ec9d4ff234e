#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim {

const char* bulk_copy_fault(const Instruction& copy) {
  const auto goes = [&](Space from, Space to) {
    return copy.address.space == from && copy.copy_to.space == to;
  };
  if (goes(Space::shared, Space::global)) return nullptr;
  if (copy.modifiers.accumulate) return "a bulk copy reduces only from shared into global memory";
  const bool between_blocks = copy.opcode == Opcode::cp_bulk && goes(Space::shared, Space::shared);
  return between_blocks || goes(Space::global, Space::shared)
             ? nullptr
             : "a bulk copy goes between global and shared memory, or as cp.bulk between blocks";
}

}  // namespace hgemmsim
