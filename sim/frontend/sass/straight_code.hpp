#pragma once

#include <algorithm>
#include <span>

#include "sim/isa/operand_access.hpp"

namespace hgemmsim::sass {

using Code = std::span<Instruction>;

/// The instructions from `pc` up to and including the next that changes the flow of control.
inline Code straight_from(Code code, std::size_t pc) {
  const Code rest = code.subspan(std::min(pc, code.size()));
  const auto last = std::ranges::find_if(rest, is_control, &Instruction::opcode);
  return {rest.begin(), last == rest.end() ? last : last + 1};
}

}  // namespace hgemmsim::sass
