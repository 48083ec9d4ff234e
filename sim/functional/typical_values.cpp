#include "sim/functional/typical_values.hpp"

#include <utility>

#include "sim/functional/needed_values.hpp"
#include "sim/functional/subroutines.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

/// An ordinary number in each format: 0.5 as f32 and bf16, 1.75 as f16, and 3e-5 as f64.
constexpr std::uint64_t kTypicalBits = 0x3f00'3f00'3f00'3f00;

bool reads_floats(const Instruction& instruction) {
  const Type type =
      instruction.source_type == Type::none ? instruction.type : instruction.source_type;
  return is_float(type) && class_of(instruction.opcode) == OpcodeClass::computation;
}

/// Whether an immediate means the same as a register among the instruction's sources.
bool takes_immediates(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return class_of(opcode) == OpcodeClass::computation
             ? opcode != Opcode::plop3
             : opcode == Opcode::st || opcode == Opcode::shfl;
}

/// A forward data-flow analysis of which variables hold data, that is, depend on writable memory.
class DataAnalysis {
 public:
  explicit DataAnalysis(const Program& program)
      : program_(program),
        flow_(analyse_control_flow(program.instructions)),
        subroutines_(find_subroutines(program, flow_)),
        none_(program.register_slots + program.predicate_slots),
        at_entry_(flow_.blocks.size(), {none_, none_}),
        float_sources_(program.instructions.size()) {}

  /// For each instruction, the indices of its sources that hold floating-point data.
  std::vector<std::vector<std::size_t>> run() {
    while (std::exchange(changed_, false)) {
      for (std::size_t index = 0; index < flow_.blocks.size(); ++index) {
        const BasicBlock& block = flow_.blocks[index];
        State state = at_entry_[index];
        for (std::uint32_t pc = block.begin; pc < block.end; ++pc) visit(pc, state);
        for (const std::uint32_t successor : block.successors) merge(at_entry_[successor], state);
      }
    }
    return std::move(float_sources_);
  }

 private:
  struct State {
    VariableSet data;
    /// The data that a floating-point instruction has written or read.
    VariableSet floats;
  };

  bool holds(const VariableSet& set, const Operand& operand) const {
    bool found = false;
    for_each_variable(program_, operand, [&](std::size_t place) { found |= set[place]; });
    return found;
  }

  void visit(std::uint32_t pc, State& state) {
    const Instruction& instruction = program_.instructions[pc];
    if (instruction.opcode == Opcode::call) return visit_call(instruction, state);
    if (instruction.opcode == Opcode::ret) return merge(at_return(pc), state);

    float_sources_[pc].clear();
    for (std::size_t i = 0; i < instruction.sources.size(); ++i) {
      const Operand& source = instruction.sources[i];
      if (source.kind != Operand::Kind::reg || !holds(state.data, source)) continue;
      if (reads_floats(instruction))
        for_each_variable(program_, source, [&](std::size_t place) { state.floats.set(place); });
      if (holds(state.floats, source)) float_sources_[pc].push_back(i);
    }
    const Space space = instruction.address.space;
    bool is_data = (space != Space::none && space != Space::constant) ||
                   multiplies_matrices(instruction.opcode);
    for_each_read(instruction, [&](const Operand& read) { is_data |= holds(state.data, read); });
    for (const Operand& result : instruction.destinations) {
      for_each_variable(program_, result, [&](std::size_t place) {
        state.data[place] = is_data || (is_guarded(instruction) && state.data[place]);
        state.floats[place] = is_data && is_float(instruction.type);
      });
    }
  }

  void visit_call(const Instruction& call, State& state) {
    const auto found = subroutines_.find(call.target);
    if (is_indirect_call(call) || found == subroutines_.end()) {
      state.floats.reset();
      return;
    }
    const Subroutine& callee = found->second;
    merge(at_entry_[flow_.block_of[call.target]],
          {state.data & callee.reads, state.floats & callee.reads});
    state.floats -= callee.writes;
    for (const std::uint32_t pc : callee.returns) state.data |= at_return(pc).data & callee.writes;
  }

  State& at_return(std::uint32_t pc) {
    return at_returns_.try_emplace(pc, State{none_, none_}).first->second;
  }

  void merge(State& into, const State& more) {
    changed_ |= !more.data.is_subset_of(into.data) || !more.floats.is_subset_of(into.floats);
    into.data |= more.data;
    into.floats |= more.floats;
  }

  const Program& program_;
  ControlFlow flow_;
  std::map<std::uint32_t, Subroutine> subroutines_;
  VariableSet none_;
  std::vector<State> at_entry_;
  std::map<std::uint32_t, State> at_returns_;
  std::vector<std::vector<std::size_t>> float_sources_;
  bool changed_ = true;
};

void make_typical(Operand& source) {
  source.kind = Operand::Kind::immediate;
  source.value = source.words == 1 ? kTypicalBits >> 32 : kTypicalBits;
  source.index = 0;
  source.uniform = source.reuse = false;
}

}  // namespace

std::optional<Program> with_typical_values(const Program& program) {
  const std::vector<std::vector<std::size_t>> float_sources = DataAnalysis(program).run();
  const std::vector<bool> structural = find_structural_values(program);
  Program typical = program;
  for (std::size_t pc = 0; pc < structural.size(); ++pc) {
    Instruction& instruction = typical.instructions[pc];
    if (structural[pc] || !takes_immediates(instruction)) continue;
    for (const std::size_t source : float_sources[pc]) make_typical(instruction.sources[source]);
  }
  // An immediate takes no register port, so only the replacements that matter are kept.
  const std::vector<bool> needed = find_needed_values_without_data(typical);
  for (std::size_t pc = 0; pc < needed.size(); ++pc) {
    if (!needed[pc]) typical.instructions[pc] = program.instructions[pc];
  }
  if (typical.instructions == program.instructions) return std::nullopt;
  return typical;
}

}  // namespace hgemmsim::functional
