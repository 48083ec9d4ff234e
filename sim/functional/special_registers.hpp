#pragma once

#include "sim/functional/step.hpp"

namespace hgemmsim::functional {

/// Writes 64 bits of the SpecialRegister whose number is the step's first input.
void read_special_register(const Step& step, Frame& frame);

/// Whether the instruction reads the clock, the global timer or the SM's number.
bool reads_clock_or_smid(const Instruction& instruction);

}  // namespace hgemmsim::functional
