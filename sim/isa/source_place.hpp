#pragma once

#include <cstdint>
#include <string>

#include "sim/isa/program.hpp"

namespace hgemmsim {

/// An instruction's location: "file.cu:12", or else its line in the listing, or else its number.
std::string place_of(const Program& program, std::uint32_t pc);

/// The location with the instruction's own text: "file.cu:12 (BAR.SYNC 0x0)".
std::string describe_instruction(const Program& program, std::uint32_t pc);

}  // namespace hgemmsim
