#include "sim/functional/slice_obstacles.hpp"

#include <fmt/format.h>

#include "sim/functional/needed_values.hpp"
#include "sim/functional/special_registers.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim::functional {
namespace {

/// Null if the instruction is no obstacle.
const char* obstacle_of(const Instruction& instruction, bool needed) {
  if (instruction.modifiers.reloads_tensor_map) return "the kernel may edit its TMA descriptors";
  if (instruction.opcode == Opcode::system_call) return "the kernel prints, or an assertion fails";
  if (instruction.opcode == Opcode::cluster_cancel)
    return "cluster launch control hands out the kernel's work";
  if (!needed || instruction.modifiers.system_state) return nullptr;
  if (uses_tensor_memory(instruction.opcode))
    return "a branch or an address depends on tensor memory";
  if (reads_clock_or_smid(instruction))
    return "a branch or an address depends on the clock or on the SM's number";
  const bool has_data = accesses_memory(instruction.opcode) || copies_in_bulk(instruction.opcode);
  const Space space = has_data ? instruction.address.space : Space::none;
  if (space == Space::global || space == Space::generic)
    return "a branch or an address depends on global memory";
  if (space == Space::shared || instruction.opcode == Opcode::bar_result)
    return "a branch or an address depends on values from other warps";
  return nullptr;
}

[[noreturn]] void throw_obstacle(const Step& step, Frame& frame) {
  const Program& program = frame.block->launch->program;
  const auto pc = static_cast<U32>(step.instruction - program.instructions.data());
  throw SliceObstacle(fmt::format("{}, at {}", obstacle_of(*step.instruction, true),
                                  describe_instruction(program, pc)));
}

}  // namespace

bool decode_slice_obstacle(StepBuilder& b, bool needed) {
  const bool is_obstacle = b.has_independent_warps()
                               ? obstacle_of(b.instruction, needed) != nullptr
                               : b.lacks_global_data() && needed &&
                                     may_touch(b.instruction.address, Space::global) &&
                                     obstacle_of(b.instruction, true) != nullptr;
  if (!is_obstacle) return false;
  b.emit(throw_obstacle, {}, {});
  return true;
}

}  // namespace hgemmsim::functional
