#include "sim/driver/fit_program.hpp"

#include <fmt/format.h>

#include <optional>

#include "sim/base/narrow.hpp"
#include "sim/config/instruction_cost.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {
namespace {

/// The instruction as a node of the PTX scheduler, with one operand for each register word or
/// predicate.
ptx::Node node_of(const Instruction& instruction, const Program& program, int cycle) {
  ptx::Node node;
  node.opcode = instruction.opcode;
  node.type = instruction.type;
  node.shape = instruction.shape;
  node.pipe = instruction.pipe;
  node.passes = instruction.passes;
  node.address.space = instruction.address.space;
  node.cycle = cycle;
  if (node.opcode == Opcode::cp_async_commit) node.control.write_counter = ptx::kCopyScoreboard;
  const auto add_words = [&](std::vector<Operand>& list, const Operand& operand) {
    if (operand.kind == Operand::Kind::predicate)
      list.push_back(Operand::predicate(program.register_slots + operand.index));
    for (int word = 0; operand.kind == Operand::Kind::reg && word < operand.words; ++word)
      list.push_back(Operand::reg(operand.index + word));
  };
  for_each_read(instruction, [&](const Operand& operand) { add_words(node.sources, operand); });
  for (const Operand& operand : instruction.destinations) add_words(node.destinations, operand);
  return node;
}

/// The program in the PTX scheduler's form: an empty first block, an exit at the end, and every
/// block reachable. A trace's warps may start anywhere, so each block also falls through.
ptx::Function function_of(const Program& program, const std::vector<int>& stalls) {
  const ControlFlow flow = analyse_control_flow(program.instructions);
  ptx::Function function{.blocks = std::vector<ptx::Block>(flow.blocks.size() + 2)};
  const auto link = [&](ptx::BlockId from, ptx::BlockId to) {
    function.blocks[from].successors.push_back(to);
    function.blocks[to].predecessors.push_back(from);
  };
  link(0, 1);
  for (ptx::BlockId id = 1; id <= flow.blocks.size(); ++id) {
    const BasicBlock& span = flow.blocks[id - 1];
    ptx::Nodes& nodes = function.blocks[id].nodes;
    int cycle = 0;
    for (std::uint32_t pc = span.begin; pc < span.end; cycle += stalls[pc++])
      nodes.push_back(node_of(program.instructions[pc], program, cycle));
    link(id, id + 1);
    if (function.blocks[id].has_terminator()) nodes.back().guard = Operand::immediate(0);
    if (nodes.back().opcode != Opcode::bra) continue;
    nodes.back().target = flow.block_of[program.instructions[span.end - 1].target] + 1;
    link(id, nodes.back().target);
  }
  function.blocks.back().nodes.emplace_back().opcode = Opcode::exit;
  return function;
}

}  // namespace

void refuse_missing_features(const Program& program, const GpuConfig& gpu, const Location& where) {
  std::string list;
  for (std::size_t pc = 0; pc < program.instructions.size(); ++pc) {
    std::optional<Feature> feature = feature_of(program.instructions[pc]);
    // A trace computes no value, so its 8-bit mma needs only the rate tensor.rates.fp8.
    if (feature == Feature::mma_fp8) feature = Feature::mma_m16n8k16;
    if (!feature || gpu.isa.has(*feature)) continue;
    list += fmt::format("\n  instruction {} needs {}: {}", pc, feature_name(*feature),
                        instruction_text(program.instructions[pc]));
  }
  if (!list.empty())
    throw InputError(
        where, fmt::format("the isa.features of {} lack what the trace uses:{}", gpu.name, list));
  for (std::size_t pc = 0; gpu.isa.warp_size != kWarpSize && pc < program.instructions.size();
       ++pc) {
    if (needs_32_lanes(program.instructions[pc]))
      list += fmt::format("\n  instruction {}: {}", pc, instruction_text(program.instructions[pc]));
  }
  if (!list.empty()) {
    throw InputError(where, fmt::format("sm.warp_size is {}, and these need warps of 32 lanes:{}",
                                        gpu.isa.warp_size, list));
  }
}

void derive_control(Program& program, const Datapath& datapath) {
  std::vector<Instruction>& code = program.instructions;
  for (Instruction& instruction : code) instruction.control = {};
  const std::vector<int> stalls = derive_stalls(program, datapath);

  ptx::Function function = function_of(program, stalls);
  ptx::assign_scoreboards(function, datapath);

  function.blocks.pop_back();
  std::size_t pc = 0;
  ptx::for_each_node(function, [&](const ptx::Node& node) {
    code[pc].control = node.control;
    code[pc].control.stall = narrow<std::uint16_t>(stalls[pc]);
    ++pc;
  });
}

}  // namespace hgemmsim
