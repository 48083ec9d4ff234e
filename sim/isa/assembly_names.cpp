#include "sim/isa/assembly_names.hpp"

#include "sim/isa/types.hpp"

namespace hgemmsim::spelling {

int default_access_bytes(const Instruction& instruction) {
  const int element = type_bytes(instruction.type);
  const auto of_words = [&](const std::vector<Operand>& data) {
    const bool narrow = data.size() == 1 && (element == 1 || element == 2);
    int bytes = 0;
    for (const Operand& operand : data) bytes += 4 * operand.words;
    return narrow ? element : std::min(bytes, 255);
  };
  switch (instruction.opcode) {
    case Opcode::ld:
      return of_words(instruction.destinations);
    case Opcode::st:
      return of_words(instruction.sources);
    case Opcode::atom:
      return element;
    case Opcode::ldmatrix:
    case Opcode::stmatrix:
    case Opcode::cp_async:
      return 16;
    default:
      return 0;
  }
}

}  // namespace hgemmsim::spelling
