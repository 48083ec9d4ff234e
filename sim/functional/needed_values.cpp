#include "sim/functional/needed_values.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/subroutines.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim::functional {
namespace {

constexpr std::array kWritableSpaces = {Space::global, Space::shared, Space::local};

bool only_stores(Opcode opcode) { return opcode == Opcode::st || opcode == Opcode::stmatrix; }

/// Whether all local accesses lie at constant offsets from one stack pointer, which is set before
/// the first of them and before any branch. Register spills are then separate variables.
bool has_fixed_stack_slots(const Program& program) {
  const std::vector<Instruction>& code = program.instructions;
  const auto may_be_local = [](const Instruction& one) {
    return may_touch(one.address, Space::local);
  };
  const auto first = std::ranges::find_if(code, may_be_local);
  if (first == code.end()) return false;
  const Operand& pointer = first->address.base;
  const auto body = std::ranges::find_if(
      code, [&](const Instruction& one) { return may_be_local(one) || is_control(one.opcode); });
  const auto writes_pointer = [&](const Operand& result) {
    return result.kind == Operand::Kind::reg && result.index < pointer.index + pointer.words &&
           pointer.index < result.index + result.words;
  };
  return std::all_of(body, code.end(), [&](const Instruction& one) {
    const bool is_jump = one.opcode == Opcode::bra || one.opcode == Opcode::brx;
    if (std::ranges::any_of(one.destinations, writes_pointer) ||
        (is_jump && std::cmp_less(one.target, body - code.begin())))
      return false;
    return !may_be_local(one) || (one.address.space == Space::local &&
                                  one.address.base == pointer && !one.address.index.present());
  });
}

/// The index of each 32-bit word of the stack that an access touches, counted from `first`. Empty
/// unless the stack has fixed slots.
std::map<std::int64_t, std::size_t> number_stack_words(const Program& program, std::size_t first) {
  std::map<std::int64_t, std::size_t> words;
  if (!has_fixed_stack_slots(program)) return words;
  for (const Instruction& one : program.instructions) {
    for (int byte = 0; byte < one.access_bytes && one.address.space == Space::local; ++byte)
      words.try_emplace((one.address.offset + byte) >> 2, first + words.size());
  }
  return words;
}

/// Whether the branch at `pc` decides how often a loop runs: a path leads back to it before its
/// two sides have reconverged.
bool controls_loop(const ControlFlow& flow, std::uint32_t pc) {
  const std::uint32_t own = flow.block_of[pc];
  std::set<std::uint32_t> seen = {flow.blocks[own].post_dominator};
  for (std::vector pending = flow.blocks[own].successors; !pending.empty();) {
    const std::uint32_t block = pending.back();
    pending.pop_back();
    if (block == own) return true;
    const std::vector<std::uint32_t>& next = flow.blocks[block].successors;
    if (seen.insert(block).second) pending.insert(pending.end(), next.begin(), next.end());
  }
  return false;
}

/// For each instruction, whether it is a jump of an if statement, and not of a loop.
std::vector<bool> find_if_jumps(const Program& program, const ControlFlow& flow) {
  std::vector<bool> jumps(program.instructions.size());
  for (std::uint32_t pc = 0; pc < jumps.size(); ++pc) {
    const Opcode opcode = program.instructions[pc].opcode;
    jumps[pc] = opcode == Opcode::bra
                    ? !controls_loop(flow, pc)
                    : opcode == Opcode::call || opcode == Opcode::ret || opcode == Opcode::exit ||
                          opcode == Opcode::trap || opcode == Opcode::converge_leave;
  }
  return jumps;
}

/// Strong liveness, a backward data-flow analysis: a variable is live only if a needed instruction
/// reads it. The sets hold the registers, then the predicates, then the words of the stack.
class NeedAnalysis {
 public:
  enum class Goal : std::uint8_t {
    liveness,  ///< Every instruction is needed, as in ordinary liveness analysis.
    trace,
    trace_without_data,  ///< As `trace`, and follows no value through global memory.
    structure,           ///< See find_structural_values().
    timing,  ///< As `trace`, without what costs no time: guards of computations, and wgmma's
             ///< operands.
  };

  NeedAnalysis(const Program& program, Goal goal)
      : program_(program),
        goal_(goal),
        flow_(analyse_control_flow(program.instructions)),
        variables_(program.register_slots + program.predicate_slots),
        stack_words_(number_stack_words(program, variables_)),
        nothing_(variables_ + stack_words_.size()),
        at_entry_(flow_.blocks.size(), nothing_),
        after_indirect_calls_(nothing_),
        needed_(program.instructions.size(), goal == Goal::liveness),
        needed_spaces_(goal == Goal::trace && may_edit_tensor_maps(program)
                           ? 1U << static_cast<int>(Space::global)
                           : 0) {}

  std::vector<bool> run() {
    while (std::exchange(changed_, false)) {
      for (std::size_t block = flow_.blocks.size(); block-- > 0;) visit_block(block);
    }
    return needed_;
  }

  /// The variables that are live at the start of the basic block at `pc`. Call run() first.
  std::vector<std::uint32_t> live_at(std::uint32_t pc) const {
    std::vector<std::uint32_t> variables;
    for (std::uint32_t variable = 0; variable < variables_; ++variable) {
      if (at_entry_[flow_.block_of[pc]][variable]) variables.push_back(variable);
    }
    return variables;
  }

 private:
  using Set = VariableSet;

  void visit_block(std::size_t index) {
    const BasicBlock& block = flow_.blocks[index];
    Set live = nothing_;
    for (const std::uint32_t successor : block.successors) live |= at_entry_[successor];
    only_under_.clear();
    for (std::uint32_t pc = block.end; pc-- > block.begin;) visit_instruction(pc, live);
    grow(at_entry_[index], live);
  }

  void visit_instruction(std::uint32_t pc, Set& live) {
    const Instruction& instruction = program_.instructions[pc];
    if (instruction.opcode == Opcode::ret) live |= after_indirect_calls_ | after_return(pc);
    if (instruction.opcode == Opcode::call && instruction.target < needed_.size())
      visit_call(instruction, live);

    const bool prints = instruction.opcode == Opcode::system_call &&
                        (goal_ == Goal::trace || goal_ == Goal::trace_without_data);
    bool needed = needed_[pc] || prints || writes_needed_memory(instruction);
    for_each_stack_word(instruction, [&](std::size_t place) {
      if (instruction.opcode == Opcode::ld) return;
      needed |= live[place];
      if (instruction.opcode == Opcode::st && instruction.access_bytes >= 4 &&
          instruction.address.offset % 4 == 0)
        define(place, instruction, live);
    });
    for (const Operand& result : instruction.destinations) {
      // An allocation's predicate is always true, whatever tensor memory holds.
      const bool is_constant =
          instruction.opcode == Opcode::tmem_alloc && result.kind == Operand::Kind::predicate;
      for_each_variable(program_, result, [&](std::size_t place) {
        needed |= live[place] && !is_constant;
        define(place, instruction, live);
      });
    }
    for (const Operand& result : instruction.destinations) {
      if (result.kind != Operand::Kind::predicate) continue;
      std::erase_if(only_under_,
                    [&](const auto& entry) { return entry.second.index == result.index; });
    }
    if (needed && !needed_[pc]) {
      needed_[pc] = true;
      changed_ = true;
      note_memory_read(instruction);
    }

    visit_reads(pc, needed, live);
  }

  void visit_call(const Instruction& call, Set& live) {
    only_under_.clear();
    if (is_indirect_call(call)) {
      grow(after_indirect_calls_, live);
      live.set();
      return;
    }
    const Subroutine& callee = subroutines_.at(call.target);
    for (const std::uint32_t pc : callee.returns) grow(after_return(pc), live);
    Set reads = callee.reads;
    reads.resize(live.size(), true);
    live |= at_entry_[flow_.block_of[call.target]] & reads;
  }

  Set& after_return(std::uint32_t pc) {
    return after_returns_.try_emplace(pc, nothing_).first->second;
  }

  void visit_reads(std::uint32_t pc, bool needed, Set& live) {
    const Instruction& instruction = program_.instructions[pc];
    const Opcode opcode = instruction.opcode;
    const bool for_structure = goal_ == Goal::structure;
    if (for_structure && if_jumps_[pc]) return;
    const auto read = [&](const Operand& operand) { use(operand, instruction.guard, live); };
    if (needed && opcode != Opcode::st)
      for_each_stack_word(instruction,
                          [&](std::size_t place) { use(place, instruction.guard, live); });
    // The sources of control instructions and copies are always needed: they determine the trace.
    const bool reads_all =
        needed || is_control(opcode) || opcode == Opcode::cp_async ||
        prefetches_tensor(instruction) || opcode == Opcode::tmem_alloc ||
        (is_asynchronous(opcode) && opcode != Opcode::wgmma && !uses_tensor_memory(opcode));
    if (opcode == Opcode::mbarrier_arrive && instruction.copy_to.space != Space::none && !needed) {
      // The data of an st.async follows its two counts.
      for (const Address& address : {instruction.address, instruction.copy_to}) read(address.base);
      std::ranges::for_each(instruction.sources | std::views::take(2), read);
    } else if (reads_all) {
      for_each_read(instruction, read);
    } else if (opcode == Opcode::tcgen05_mma) {
      if (instruction.sources.size() > kProductDescriptor)
        read(instruction.sources[kProductDescriptor]);
    } else if (!for_structure || instruction.address.space != Space::local) {
      read(instruction.address.base);
      read(instruction.address.index);
      // The descriptors of a wgmma, its only sources of two words, are addresses too.
      for (const Operand& source : instruction.sources) {
        if (opcode == Opcode::wgmma && source.words == 2 && goal_ != Goal::timing) read(source);
      }
    }
    const bool ignores_guard =
        for_structure || (goal_ == Goal::timing && class_of(opcode) == OpcodeClass::computation);
    if (reads_all || !ignores_guard) use(instruction.guard, {}, live);
  }

  void define(std::size_t place, const Instruction& instruction, Set& live) {
    const auto condition = only_under_.find(place);
    const bool conditional = condition != only_under_.end();
    if (!is_guarded(instruction) || (conditional && condition->second == instruction.guard)) {
      live[place] = false;
      only_under_.erase(place);
    } else if (live[place] && !conditional && instruction.guard.kind == Operand::Kind::predicate) {
      (only_under_[place] = instruction.guard).invert = !instruction.guard.invert;
    }
  }

  void use(std::size_t place, const Operand& guard, Set& live) {
    const auto condition = only_under_.find(place);
    if (condition != only_under_.end() && condition->second != guard) only_under_.erase(condition);
    if (!live[place] && guard.kind == Operand::Kind::predicate) only_under_[place] = guard;
    live[place] = true;
  }

  void use(const Operand& operand, const Operand& guard, Set& live) {
    for_each_variable(program_, operand, [&](std::size_t place) { use(place, guard, live); });
  }

  template <class Visit>
  void for_each_stack_word(const Instruction& instruction, Visit visit) const {
    const Address& address = instruction.address;
    if (address.space != Space::local) return;
    for (auto word = stack_words_.lower_bound(address.offset >> 2);
         word != stack_words_.end() && 4 * word->first < address.offset + instruction.access_bytes;
         ++word)
      visit(word->second);
  }

  bool writes_needed_memory(const Instruction& instruction) const {
    const Opcode opcode = instruction.opcode;
    if (uses_tensor_memory(opcode)) return needs_tensor_memory_;
    if (instruction.modifiers.system_state && opcode != Opcode::ld) return true;
    const bool copies = instruction.copy_to.space != Space::none;
    if (!copies && !only_stores(opcode) && opcode != Opcode::atom) return false;
    const Address& written = copies ? instruction.copy_to : instruction.address;
    if (written.space == Space::local && !stack_words_.empty()) return false;
    return std::ranges::any_of(kWritableSpaces, [&](Space space) {
      return may_touch(written, space) && (needed_spaces_ >> static_cast<int>(space) & 1) != 0;
    });
  }

  void note_memory_read(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    if (instruction.modifiers.system_state) return;
    if (goal_ == Goal::timing && instruction.address.space != Space::local) return;
    needs_tensor_memory_ |= uses_tensor_memory(opcode);
    if (goal_ != Goal::trace && may_touch(instruction.address, Space::global)) return;
    if (opcode == Opcode::wgmma || is_tcgen05_work(opcode))
      needed_spaces_ |= 1U << static_cast<int>(Space::shared);
    if (!copies_in_bulk(opcode) && (!accesses_memory(opcode) || only_stores(opcode))) return;
    for (const Space space : kWritableSpaces) {
      if (may_touch(instruction.address, space)) needed_spaces_ |= 1U << static_cast<int>(space);
    }
  }

  void grow(Set& set, const Set& more) {
    changed_ |= !more.is_subset_of(set);
    set |= more;
  }

  const Program& program_;
  Goal goal_;
  ControlFlow flow_;
  std::size_t variables_;
  std::map<std::int64_t, std::size_t> stack_words_;
  Set nothing_;
  std::vector<Set> at_entry_;
  std::map<std::uint32_t, Subroutine> subroutines_ = find_subroutines(program_, flow_);
  std::map<std::uint32_t, Set> after_returns_;  ///< By the PC of the `ret`.
  Set after_indirect_calls_;
  std::vector<bool> if_jumps_ =
      goal_ == Goal::structure ? find_if_jumps(program_, flow_) : std::vector<bool>();
  /// Within a basic block, the variables that are live only under a guard. Without this, a guarded
  /// address would seem to depend on whatever its register held before.
  std::map<std::size_t, Operand> only_under_;
  std::vector<bool> needed_;
  unsigned needed_spaces_;
  bool needs_tensor_memory_ = false;
  bool changed_ = true;
};

}  // namespace

bool may_edit_tensor_maps(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& one) {
    return one.modifiers.reloads_tensor_map;
  });
}

std::vector<bool> find_needed_values(const Program& program) {
  return NeedAnalysis(program, NeedAnalysis::Goal::trace).run();
}

std::vector<bool> find_needed_values_without_data(const Program& program) {
  return NeedAnalysis(program, NeedAnalysis::Goal::trace_without_data).run();
}

std::vector<bool> find_structural_values(const Program& program) {
  return NeedAnalysis(program, NeedAnalysis::Goal::structure).run();
}

TimingSlice find_timing_slice(const Program& program) {
  NeedAnalysis analysis(program, NeedAnalysis::Goal::timing);
  TimingSlice slice{.needed = analysis.run()};
  for (std::uint32_t pc = 0; pc < program.instructions.size(); ++pc) {
    const Instruction& branch = program.instructions[pc];
    if (branch.opcode == Opcode::bra && branch.target <= pc)
      slice.live_at_loop_heads[branch.target] = analysis.live_at(branch.target);
  }
  return slice;
}

std::vector<std::uint32_t> find_variables_read_before_written(const Program& program) {
  NeedAnalysis liveness(program, NeedAnalysis::Goal::liveness);
  liveness.run();
  return liveness.live_at(0);
}

}  // namespace hgemmsim::functional
