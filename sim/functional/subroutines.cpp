#include "sim/functional/subroutines.hpp"

#include <set>

#include "sim/functional/needed_values.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

bool calls_directly(const Instruction& instruction, const Program& program) {
  return instruction.opcode == Opcode::call && !is_indirect_call(instruction) &&
         instruction.target < program.instructions.size();
}

/// The instructions that can run from `entry` on, with or without those of callees.
std::vector<std::uint32_t> reachable_code(const Program& program, const ControlFlow& flow,
                                          std::uint32_t entry, bool enters_calls) {
  std::vector<std::uint32_t> pcs;
  std::set<std::uint32_t> seen;
  for (std::vector pending = {flow.block_of[entry]}; !pending.empty();) {
    const std::uint32_t index = pending.back();
    pending.pop_back();
    if (!seen.insert(index).second) continue;
    const BasicBlock& block = flow.blocks[index];
    pending.insert(pending.end(), block.successors.begin(), block.successors.end());
    for (std::uint32_t pc = block.begin; pc < block.end; ++pc) {
      pcs.push_back(pc);
      const Instruction& instruction = program.instructions[pc];
      if (enters_calls && calls_directly(instruction, program))
        pending.push_back(flow.block_of[instruction.target]);
    }
  }
  return pcs;
}

Subroutine summarise_subroutine(const Program& program, const ControlFlow& flow,
                                std::uint32_t entry) {
  const VariableSet none(program.register_slots + program.predicate_slots);
  Subroutine routine{{}, none, none};
  for (const std::uint32_t pc : reachable_code(program, flow, entry, false)) {
    if (program.instructions[pc].opcode == Opcode::ret) routine.returns.push_back(pc);
  }
  for (const std::uint32_t pc : reachable_code(program, flow, entry, true)) {
    const Instruction& instruction = program.instructions[pc];
    if (is_indirect_call(instruction)) routine.reads = routine.writes = ~none;
    for_each_read(instruction, [&](const Operand& source) {
      for_each_variable(program, source, [&](std::size_t place) { routine.reads.set(place); });
    });
    for (const Operand& result : instruction.destinations)
      for_each_variable(program, result, [&](std::size_t place) { routine.writes.set(place); });
  }
  return routine;
}

}  // namespace

std::map<std::uint32_t, Subroutine> find_subroutines(const Program& program,
                                                     const ControlFlow& flow) {
  std::map<std::uint32_t, Subroutine> routines;
  for (const Instruction& call : program.instructions) {
    if (calls_directly(call, program) && !routines.contains(call.target))
      routines[call.target] = summarise_subroutine(program, flow, call.target);
  }
  return routines;
}

}  // namespace hgemmsim::functional
