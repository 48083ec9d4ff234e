#pragma once

#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// The pipe that follows from an instruction's operation, types and operands. A compiler may
/// choose another, as when it turns a move into a multiply-add.
Pipe default_pipe(const Instruction& instruction);

}  // namespace hgemmsim
