#include "sim/timing/sm/block.hpp"

#include <fmt/format.h>

namespace hgemmsim::timing {

std::string Block::describe_barrier_waits(const Program& program) const {
  std::string text;
  barriers.for_each_in_use([&](const auto& status) {
    for (const Warp* warp : status.waiters) {
      text += fmt::format("\n  warp {} waits at barrier {}, which {} of {} warps have reached: {}",
                          warp->index, status.barrier, status.arrived, status.needed,
                          describe_instruction(program, warp->barrier_pc));
    }
  });
  return text;
}

}  // namespace hgemmsim::timing
