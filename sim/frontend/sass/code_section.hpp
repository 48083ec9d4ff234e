#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/frontend/sass/listing.hpp"
#include "sim/isa/instruction.hpp"

namespace hgemmsim::sass {

/// A SASS instruction as text and encoding, before translation.
struct RawInstruction {
  std::string text;                         ///< With single blanks, and no semicolon.
  std::array<std::uint64_t, 2> encoding{};  ///< The low word first.
  std::string_view note;                    ///< What nvdisasm adds between (*" and "*).
  std::uint32_t offset = 0;
  int line = 0;
  SourceLine source;

  Control control() const;
};

using Labels = std::map<std::string_view, std::uint32_t>;

/// The instructions and labels of one kernel's .text section.
struct CodeSection {
  std::vector<RawInstruction> instructions;
  Labels labels;  ///< To instruction indices.
  std::vector<std::string> files;
};

/// Throws InputError if an instruction or its encoding is missing.
CodeSection read_code_section(const Listing& listing, const Section& section);

}  // namespace hgemmsim::sass
