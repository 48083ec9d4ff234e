#pragma once

#include <cstdint>
#include <string>

#include "sim/isa/program.hpp"

namespace hgemmsim {

/// "file.cu:12", or else the place in the listing, or else the instruction's number.
std::string place_of(const Program& program, std::uint32_t pc);

/// That place with the instruction's own text: "file.cu:12 (BAR.SYNC 0x0)".
std::string describe_instruction(const Program& program, std::uint32_t pc);

}  // namespace hgemmsim
