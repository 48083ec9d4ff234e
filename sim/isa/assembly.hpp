#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/assembly_scanner.hpp"
#include "sim/isa/program.hpp"

// The text form of instructions, which docs/traces.md describes:
//
//   loop: ld.shared.u32 {r4, r5}, [r2 + 16]; write=0
//         mma.m16n8k16.f32.f16 {r8..r11}, {r0..r3}, {r4, r5}, {r8..r11}; wait=0 stall=2
//         @p0 bra loop
//         exit
namespace hgemmsim {

/// The operation and its operands, for people.
std::string instruction_text(const Instruction& instruction);

/// instruction_text() with annotations for all other fields, which parse_instruction() reads back.
std::string annotated_text(const Instruction& instruction);

/// Both parsers throw InputError. Annotations that are left out take their defaults:
/// default_pipe(), one pass, the bytes that the data operands hold, and a default Control.
Instruction parse_instruction(std::string_view text);
Program parse_program(std::string_view text, const std::string& file = "program");

/// Builds a program a line at a time.
class Assembler {
 public:
  /// Reads the value of an annotation that is no field of Instruction. Returns false for an unknown
  /// key.
  using OtherAnnotation = std::function<bool(const std::string& key, Scanner& line)>;

  /// Adds a line, which holds labels, an instruction, both or nothing. A label that is a number
  /// must be the index of the next instruction.
  void add_line(Scanner& line, const OtherAnnotation& other = {});
  void add(Instruction instruction);

  std::uint32_t size() const { return instructions_.size(); }
  const Instruction& at(std::uint32_t pc) const { return instructions_[pc]; }
  /// Whether any line had control information.
  bool has_control() const { return has_control_; }

  /// Resolves labels, and fills the instructions and the counts of registers and predicates.
  void finish(Program& program);

 private:
  struct LabelUse {
    std::uint32_t pc;
    std::string label;  ///< Empty if the target is a number.
    Location where;
  };

  void take_labels(Scanner& line);

  std::vector<Instruction> instructions_;
  std::map<std::string, std::uint32_t> labels_;
  std::vector<LabelUse> uses_;
  bool has_control_ = false;
};

}  // namespace hgemmsim
