#include "sim/frontend/sass/system_state.hpp"

#include <algorithm>

#include "sim/frontend/sass/straight_code.hpp"

namespace hgemmsim::sass {
namespace {

/// The routine of a pair loads the phase of its mbarrier just before it waits, and soon after flips
/// that word with an atomic.
void mark_allocator_phase(Code code) {
  constexpr std::size_t kReach = 48;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    Instruction& load = code[pc];
    if (load.opcode != Opcode::ld || load.address.space != Space::shared ||
        std::ranges::none_of(straight_from(code, pc), waits_for_mbarrier, &Instruction::opcode))
      continue;
    const Code later = code.subspan(pc, std::min(kReach, code.size() - pc));
    const auto flip = std::ranges::find_if(later, [&](const Instruction& atomic) {
      return atomic.opcode == Opcode::atom && atomic.modifiers.reduction == Reduction::bit_xor &&
             atomic.address == load.address;
    });
    if (flip != later.end()) load.modifiers.system_state = flip->modifiers.system_state = true;
  }
}

/// A WorkResponse is loaded whole, and then the lowest bit of its third word is tested.
void mark_work_responses(Code code) {
  constexpr std::size_t kReach = 256;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    Instruction& load = code[pc];
    if (load.opcode != Opcode::ld || load.address.space != Space::shared || load.access_bytes != 16)
      continue;
    const Operand& third = load.destinations[2];
    const auto reads_third = [&](const Instruction& user) {
      return std::ranges::any_of(user.sources, [&](const Operand& source) {
        return source.kind == Operand::Kind::reg && source.index == third.index;
      });
    };
    const Code later = code.subspan(pc + 1, std::min(kReach, code.size() - pc - 1));
    const auto user = std::ranges::find_if(later, reads_third);
    load.modifiers.system_state = user != later.end() && user->opcode == Opcode::lop3 &&
                                  user->sources[1] == Operand::immediate(1);
  }
}

}  // namespace

void mark_system_state(Program& program) {
  const Code code = program.instructions;
  if (program.uses_pairs) mark_allocator_phase(code);
  if (std::ranges::count(code, Opcode::cluster_cancel, &Instruction::opcode) != 0)
    mark_work_responses(code);
}

}  // namespace hgemmsim::sass
