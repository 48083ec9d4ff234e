#include <algorithm>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/config/instruction_cost.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"
#include "sim/frontend/ptx/schedule/slots.hpp"
#include "sim/frontend/ptx/syntax/kernel.hpp"

namespace hgemmsim::ptx {
namespace {

void split_into_words(std::vector<Operand>& data) {
  std::vector<Operand> words;
  for (const Operand& operand : data) {
    for (int word = 0; word < operand.words; ++word) words.push_back(word_of(operand, word));
  }
  data = std::move(words);
}

/// "@%p bra A" around "bra.uni B" is one branch, "@!%p bra B", which is not uniform.
std::string text_of(const Node& node) {
  std::string text = single_spaced(node.text);
  const std::string skipping = single_spaced(node.skipping_text);
  if (!skipping.starts_with('@')) return text;
  if (const std::size_t at = text.find(".uni "); at != std::string::npos) text.erase(at, 4);
  const std::string guard = skipping.substr(1, skipping.find(' '));
  return (guard.starts_with('!') ? "@" + guard.substr(1) : "@!" + guard) + text;
}

std::vector<Instruction> lay_out_code(const Function& function, const Slots& slots) {
  std::vector<std::uint32_t> starts = {0};
  for (const Block& block : function.blocks) starts.push_back(starts.back() + block.nodes.size());
  const auto place = [&](Operand& operand) {
    operand.index = slots.first[operand.index] + operand.value;
    operand.value = 0;
  };
  std::vector<Instruction> code;
  for_each_node(function, [&](const Node& node) {
    Instruction& instruction = code.emplace_back(static_cast<const Instruction&>(node));
    if (node.opcode == Opcode::ld) split_into_words(instruction.destinations);
    if (node.opcode == Opcode::st) split_into_words(instruction.sources);
    if (node.opcode == Opcode::bra) instruction.target = starts[node.target];
    for_each_register_read(instruction, place);
    std::for_each(instruction.destinations.begin(), instruction.destinations.end(), place);
    instruction.original = text_of(node);
  });
  return code;
}

/// A scoreboard is set one cycle after its instruction issues, so a wait cannot follow at once.
int min_stall(const Instruction& first, const Instruction& second) {
  const unsigned raised = 1U << first.control.write_counter | 1U << first.control.read_counter;
  const bool awaited =
      (second.control.wait_mask & raised) != 0 ||
      (first.opcode == Opcode::cp_async_commit && second.opcode == Opcode::wait_counter);
  return awaited ? 2 : 1;
}

}  // namespace

void emit_program(const Function& function, const Datapath& datapath, Program& program) {
  const Slots slots = allocate_slots(function);
  program.instructions = lay_out_code(function, slots);
  program.register_slots = slots.registers;
  program.predicate_slots = slots.predicates;

  // Stall counts come only from true (RAW) dependences, so register reuse adds none.
  const std::vector<int> stalls = derive_stalls(program, datapath);
  std::vector<Instruction>& code = program.instructions;
  for (std::size_t i = 0; i + 1 < code.size(); ++i) {
    code[i].control.stall =
        narrow<std::uint16_t>(std::max(stalls[i], min_stall(code[i], code[i + 1])));
  }
  code.back().control.stall = narrow<std::uint16_t>(stalls.back());
}

}  // namespace hgemmsim::ptx
