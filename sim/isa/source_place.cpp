#include "sim/isa/source_place.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace hgemmsim {

std::string place_of(const Program& program, std::uint32_t pc) {
  const Instruction& instruction = program.instructions[pc];
  const auto line_of = [](const std::filesystem::path& file, std::uint32_t line) {
    return fmt::format("{}:{}", file.filename().string(), line);
  };
  if (instruction.source.line != 0 && instruction.source.file < program.files.size())
    return line_of(program.files[instruction.source.file], instruction.source.line);
  if (instruction.listing_line != 0) return line_of(program.listing_file, instruction.listing_line);
  return fmt::format("instruction {}", pc);
}

std::string describe_instruction(const Program& program, std::uint32_t pc) {
  const std::string& text = program.instructions[pc].original;
  return text.empty() ? place_of(program, pc) : fmt::format("{} ({})", place_of(program, pc), text);
}

}  // namespace hgemmsim
