#include "sim/functional/checks/checked_program.hpp"

#include <set>

#include "sim/isa/operand_access.hpp"
#include "sim/isa/types.hpp"
#include "sim/trace/async_groups.hpp"

namespace hgemmsim::functional {
namespace {

using Role = CheckedProgram::Role;

Role role_of(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::ld:
    case Opcode::ldmatrix:
      return Role::loads;
    case Opcode::st:
    case Opcode::stmatrix:
    case Opcode::atom:
      return Role::stores;
    case Opcode::cp_async:
      return Role::copies;
    case Opcode::mma: {
      // Other shapes and types are executed twice, like any arithmetic.
      const bool dense_floats = is_float(instruction.source_type) &&
                                instruction.type != Type::f64 && !instruction.modifiers.sparse;
      return dense_floats && instruction.shape.m == 16 ? Role::mma : Role::computes;
    }
    case Opcode::wgmma:
      return Role::wgmma;
    case Opcode::tmem_ld:
    case Opcode::tmem_st:
    case Opcode::tmem_cp:
    case Opcode::tcgen05_mma:
      return Role::tcgen05;
    case Opcode::bra:
      return Role::branches;
    case Opcode::system_call:
      return Role::controls;
    default:
      return is_asynchronous(instruction.opcode) || is_control(instruction.opcode) ? Role::controls
                                                                                   : Role::computes;
  }
}

/// Whether the instruction can change nothing but the thread's own variables and local memory.
bool is_private(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::st:
      return instruction.address.space == Space::local;
    case Opcode::call:
      return instruction.sources.empty();
    case Opcode::ret:
    case Opcode::brx:
    case Opcode::converge_begin:
    case Opcode::converge_wait:
    case Opcode::converge_leave:
    case Opcode::converge_save:
    case Opcode::converge_restore:
    case Opcode::yield:
      return true;
    default:
      const Role role = role_of(instruction);
      return role == Role::computes || role == Role::loads || role == Role::branches;
  }
}

/// The mask of scoreboards that commits and group waits set.
unsigned scoreboards_of_groups(const Program& program) {
  unsigned mask = 0;
  for (const Instruction& instruction : program.instructions) {
    if (commits_or_awaits_group(instruction))
      mask |= 1U << instruction.control.write_counter | 1U << instruction.control.read_counter;
  }
  return mask;
}

}  // namespace

CheckedProgram::CheckedProgram(const Program& program)
    : program_(program),
      read_before_written_(find_variables_read_before_written(program)),
      flow_(analyse_control_flow(program.instructions)) {
  const unsigned scoreboards = scoreboards_of_groups(program);
  const auto list = [&](const Operand& operand) {
    for_each_variable(program, operand, [&](U32 variable) { variables_.push_back(variable); });
  };
  for (const Instruction& instruction : program.instructions) {
    Entry& entry = entries_.emplace_back();
    entry.role = role_of(instruction);
    entry.affects_groups =
        commits_or_awaits_group(instruction) || (instruction.control.wait_mask & scoreboards) != 0;
    entry.always_checked =
        entry.affects_groups || is_asynchronous(instruction.opcode) ||
        instruction.opcode == Opcode::shfl ||
        (accesses_memory(instruction.opcode) && instruction.address.space != Space::constant);
    entry.first_read = variables_.size();
    for_each_read(instruction, list);
    entry.first_written = variables_.size();
    for (const Operand& result : instruction.destinations) list(result);
    entry.end = variables_.size();
  }
}

const BranchRegion* CheckedProgram::region_of(U32 branch) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = regions_.try_emplace(branch);
  if (is_new) entry->second = find_region(branch);
  return entry->second ? &*entry->second : nullptr;
}

std::optional<BranchRegion> CheckedProgram::find_region(U32 branch) const {
  const BasicBlock& start = flow_.blocks[flow_.block_of[branch]];
  if (start.post_dominator == kProgramEnd) return std::nullopt;
  std::set<U32> written;
  std::set<U32> seen = {start.post_dominator};
  std::vector<U32> unvisited = start.successors;
  while (!unvisited.empty()) {
    const U32 index = unvisited.back();
    unvisited.pop_back();
    if (!seen.insert(index).second) continue;
    const BasicBlock& block = flow_.blocks[index];
    unvisited.insert(unvisited.end(), block.successors.begin(), block.successors.end());
    for (U32 pc = block.begin; pc != block.end; ++pc) {
      const Instruction& instruction = program_.instructions[pc];
      if (!is_private(instruction)) return std::nullopt;
      if (instruction.opcode == Opcode::call)
        unvisited.push_back(flow_.block_of[instruction.target]);
      for (const Operand& result : instruction.destinations) {
        // A uniform register cannot depend on a lane's choice of path.
        if (!result.uniform)
          for_each_variable(program_, result, [&](U32 variable) { written.insert(variable); });
      }
    }
  }
  return BranchRegion{flow_.reconvergence_point(branch), {written.begin(), written.end()}};
}

}  // namespace hgemmsim::functional
