#include "sim/frontend/sass/guardrails.hpp"

#include "sim/frontend/sass/straight_code.hpp"

namespace hgemmsim::sass {
namespace {

bool calls_guardrail(const Instruction& instruction) {
  return instruction.opcode == Opcode::call &&
         instruction.original.find("_tcgen05_guardrail_trap_") != std::string::npos;
}

}  // namespace

void pass_guardrails(Program& program) {
  const Code code = program.instructions;
  if (std::ranges::count(code, Opcode::tmem_alloc, &Instruction::opcode) == 0) return;
  const auto traps = [&](std::size_t pc) {
    const Code run = straight_from(code, pc);
    return !run.empty() && calls_guardrail(run.back()) && !run.back().guard.present();
  };
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    Instruction& jump = code[pc];
    const bool is_conditional = jump.guard.present() || !jump.sources.empty();
    if (calls_guardrail(jump) && jump.guard.present()) jump.guard = Operand::immediate(0);
    if (jump.opcode != Opcode::bra || !is_conditional || traps(jump.target) == traps(pc + 1))
      continue;
    jump.guard = traps(jump.target) ? Operand::immediate(0) : Operand{};
    jump.sources.clear();
  }
}

}  // namespace hgemmsim::sass
