#include "sim/isa/control_flow.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim {
namespace {

/// Calls `visit` with each instruction of the kernel that a branch may go to.
template <class Visit>
void for_each_target(const Instruction& branch, std::size_t instructions, Visit visit) {
  if (branch.opcode == Opcode::bra && branch.target < instructions) visit(branch.target);
  if (branch.opcode != Opcode::brx) return;
  for (std::size_t i = 2; i < branch.sources.size(); ++i) {
    if (branch.sources[i].value < instructions) visit(branch.sources[i].value);
  }
}

void find_blocks(std::span<const Instruction> instructions, ControlFlow& flow) {
  std::vector<bool> starts(instructions.size() + 1);
  starts[0] = true;
  for (std::size_t pc = 0; pc < instructions.size(); ++pc) {
    const Instruction& instruction = instructions[pc];
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::call && instruction.target < instructions.size())
      starts[instruction.target] = true;
    for_each_target(instruction, instructions.size(), [&](std::size_t to) { starts[to] = true; });
    if (opcode == Opcode::bra || opcode == Opcode::brx || !falls_through(instruction))
      starts[pc + 1] = true;
  }
  for (std::uint32_t pc = 0; pc < instructions.size(); ++pc) {
    if (starts[pc]) flow.blocks.push_back({.begin = pc});
    flow.blocks.back().end = pc + 1;
    flow.block_of.push_back(flow.blocks.size() - 1);
  }
}

void link_blocks(std::span<const Instruction> instructions, ControlFlow& flow) {
  for (std::uint32_t from = 0; from < flow.blocks.size(); ++from) {
    BasicBlock& block = flow.blocks[from];
    const auto link = [&](std::uint32_t pc) {
      if (pc >= instructions.size()) return;
      const std::uint32_t to = flow.block_of[pc];
      if (std::ranges::count(block.successors, to) != 0) return;
      block.successors.push_back(to);
      flow.blocks[to].predecessors.push_back(from);
    };
    const Instruction& last = instructions[block.end - 1];
    if (falls_through(last)) link(block.end);
    for_each_target(last, instructions.size(), link);
  }
}

/// The blocks that can reach the end, in the post-order of a search backwards from it.
std::vector<std::uint32_t> backward_post_order(const std::vector<BasicBlock>& blocks) {
  std::vector<std::uint32_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> stack;
  for (std::uint32_t last = 0; last < blocks.size(); ++last) {
    if (blocks[last].successors.empty()) stack.emplace_back(last, 0);
    while (!stack.empty()) {
      auto& [block, visited] = stack.back();
      if (visited == blocks[block].predecessors.size()) {
        order.push_back(block);
        stack.pop_back();
      } else if (const std::uint32_t next = blocks[block].predecessors[visited++]; !seen[next]) {
        seen[next] = true;
        stack.emplace_back(next, 0);
      }
    }
  }
  return order;
}

/// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", on the reversed graph.
void find_post_dominators(std::vector<BasicBlock>& blocks) {
  const std::vector<std::uint32_t> order = backward_post_order(blocks);
  std::vector<std::uint32_t> rank(blocks.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  const auto common = [&](std::uint32_t a, std::uint32_t b) {
    while (a != b && a != kProgramEnd && b != kProgramEnd) {
      std::uint32_t& deeper = rank[a] < rank[b] ? a : b;
      deeper = blocks[deeper].post_dominator;
    }
    return std::max(a, b);
  };

  std::vector<bool> known(blocks.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = order.size(); i-- > 0;) {
      const std::uint32_t block = order[i];
      std::uint32_t nearest = kProgramEnd;
      bool first = true;
      for (const std::uint32_t successor : blocks[block].successors) {
        if (!known[successor]) continue;
        nearest = std::exchange(first, false) ? successor : common(nearest, successor);
      }
      changed |= !known[block] || nearest != blocks[block].post_dominator;
      blocks[block].post_dominator = nearest;
      known[block] = true;
    }
  }
}

}  // namespace

bool is_guarded(const Instruction& instruction) {
  const Operand& guard = instruction.guard;
  const bool always = guard.kind == Operand::Kind::immediate && (guard.value != 0) != guard.invert;
  return guard.present() && !always;
}

bool falls_through(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::bra:
    case Opcode::exit:
      return is_guarded(instruction) || !instruction.sources.empty();
    case Opcode::brx:
    case Opcode::ret:
    case Opcode::trap:
      return is_guarded(instruction);
    default:
      return true;
  }
}

ControlFlow analyse_control_flow(std::span<const Instruction> instructions) {
  ControlFlow flow;
  find_blocks(instructions, flow);
  link_blocks(instructions, flow);
  find_post_dominators(flow.blocks);
  return flow;
}

}  // namespace hgemmsim
