#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/assembly_operands.hpp"
#include "sim/isa/default_pipe.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim {
namespace {

using spelling::value_of;

/// The instruction on one line.
class InstructionParser {
 public:
  InstructionParser(Scanner& line, const Assembler::OtherAnnotation& other) : line_(line) {
    if (line_.accept("@")) instruction_.guard = spelling::read_operand(line_);
    read_opcode();
    while (line_.accept(".")) read_modifier(line_.word());
    read_operands();
    if (!line_.at_end() && !line_.accept(";")) line_.fail_expecting("',', or ';' and annotations");
    while (!line_.at_end()) {
      const std::string key = line_.word();
      if (read_control(key)) {
        has_control_ = true;
      } else if (!(other && other(key, line_))) {
        read_annotation(key);
      }
    }
    instruction_.pipe = pipe_.value_or(default_pipe(instruction_));
    instruction_.access_bytes = bytes_.value_or(spelling::default_access_bytes(instruction_));
  }

  const Instruction& instruction() const { return instruction_; }
  const std::string& label() const { return label_; }
  bool has_control() const { return has_control_; }

 private:
  /// Takes the longest run of words that spells an operation.
  void read_opcode() {
    constexpr int kMaxWords = 6;
    if (line_.peek_word().empty()) line_.fail_expecting("an instruction");
    Scanner ahead = line_;
    std::string name;
    bool found = false;
    for (int words = 0; words == 0 || (words < kMaxWords && ahead.accept(".")); ++words) {
      name += (words == 0 ? "" : ".") + ahead.word();
      if (const auto opcode = value_of<Opcode>(name, spelling::kOpcodes)) {
        instruction_.opcode = *opcode;
        line_ = ahead;
        found = true;
      }
    }
    if (!found) spelling::refuse_name(line_, "operation", line_.peek_word(), spelling::kOpcodes);
  }

  void read_modifier(const std::string& word) {
    if (read_type(word) || read_space(word) || read_shape(word)) return;
    bool found = false;
    std::vector<std::string_view> known(spelling::kTypes.begin(), spelling::kTypes.end());
    known.insert(known.end(), spelling::kSpaces.begin(), spelling::kSpaces.end());
    spelling::for_each_choice(
        instruction_, [&]<class Enum>(Enum& field, spelling::Names names, bool /*shown*/) {
          known.insert(known.end(), names.begin(), names.end());
          const auto value = value_of<Enum>(word, names);
          if (!value) return;
          if (field != Enum{})
            line_.fail(fmt::format(".{} clashes with an earlier modifier", word));
          field = *value;
          found = true;
        });
    spelling::for_each_switch(instruction_, [&](bool& field, const char* name) {
      known.emplace_back(name);
      if (word == name) field = found = true;
    });
    if (!found) spelling::refuse_name(line_, "modifier", word, known);
  }

  bool read_type(std::string word) {
    if (number_after("b", word)) word[0] = 'u';
    const auto type = value_of<Type>(word, spelling::kTypes);
    if (!type) return false;
    if (types_ == 2) line_.fail("an instruction has at most two types");
    *spelling::types_in_order(instruction_)[types_++] = *type;
    return true;
  }

  bool read_space(const std::string& word) {
    const auto space = value_of<Space>(word, spelling::kSpaces);
    if (!space) return false;
    if (instruction_.copy_to.space != Space::none)
      line_.fail("an instruction has at most two memory spaces");
    instruction_.copy_to.space = std::exchange(instruction_.address.space, *space);
    return true;
  }

  bool read_shape(std::string_view word) {
    MatrixShape& shape = instruction_.shape;
    if (const auto step = number_after("step", word); step && *step < 256) {
      shape.step = *step;
      return true;
    }
    const std::size_t n_at = word.find('n');
    const std::size_t k_at = word.find('k', n_at);
    if (k_at == std::string_view::npos) return false;
    const auto m = number_after("m", word.substr(0, n_at));
    const auto n = number_after("n", word.substr(n_at, k_at - n_at));
    const auto k = number_after("k", word.substr(k_at));
    if (!m || !n || !k || std::max(*m, *k) > 255 || *n > 256) return false;
    shape.m = *m;
    shape.n = *n;
    shape.k = *k;
    return true;
  }

  /// Moves to the next operand, if there is one.
  bool next_operand() {
    if (std::exchange(has_operands_, true)) return line_.accept(",");
    return !line_.at_end() && !line_.at(";");
  }

  void require_operand(std::string_view what) {
    if (!next_operand()) line_.fail_expecting(what);
  }

  void read_operands() {
    if (traits_of(instruction_.opcode).starts_with_result) {
      require_operand("a destination");
      instruction_.destinations = spelling::read_operand_group(line_);
    }
    for (Address* address : {&instruction_.copy_to, &instruction_.address}) {
      if (address->space == Space::none) continue;
      require_operand("an address");
      spelling::read_address(line_, *address);
    }
    if (multiplies_matrices(instruction_.opcode)) {
      require_operand("the fragment of A");
      instruction_.shape.a_registers = read_sources();
      require_operand("the fragment of B");
      instruction_.shape.b_registers = read_sources();
    }
    const bool jumps = spelling::ends_with_target(instruction_.opcode);
    while (next_operand()) {
      if (jumps && at_last_word()) return read_target();
      read_sources();
    }
    if (jumps) line_.fail_expecting("a target");
  }

  std::size_t read_sources() {
    constexpr std::size_t kMaxSources = 1024;
    if (line_.at("[")) line_.fail("an address needs a memory space, as in ld.global");
    const std::vector<Operand> group = spelling::read_operand_group(line_);
    instruction_.sources.insert(instruction_.sources.end(), group.begin(), group.end());
    if (instruction_.sources.size() > kMaxSources)
      line_.fail(fmt::format("an instruction has at most {} sources", kMaxSources));
    return group.size();
  }

  bool at_last_word() const {
    if (line_.peek_word().empty()) return false;
    Scanner ahead = line_;
    ahead.word();
    return ahead.at_end() || ahead.at(";");
  }

  void read_target() {
    if (line_.at_digit()) return line_.read(instruction_.target);
    label_ = line_.word();
  }

  bool read_control(const std::string& key) {
    constexpr int kLastCounter = kScoreboards - 1;
    Control& control = instruction_.control;
    if (key == "yield") {
      control.yield = true;
    } else if (key == "stall") {
      value().read(control.stall);
    } else if (key == "write" || key == "read") {
      (key == "write" ? control.write_counter : control.read_counter) =
          value().number(kLastCounter);
    } else if (key == "wait") {
      control.wait_mask |= 1 << value().number(kLastCounter);
      while (line_.accept(",")) control.wait_mask |= 1 << line_.number(kLastCounter);
    } else {
      return false;
    }
    return true;
  }

  void read_annotation(const std::string& key) {
    if (key == "pipe") {
      pipe_ = spelling::read_name<Pipe>(value(), "pipe", spelling::kPipes);
    } else if (key == "passes") {
      value().read(instruction_.passes);
    } else if (key == "bytes") {
      value().read(bytes_.emplace());
    } else if (key == "writes") {
      instruction_.destinations = spelling::read_operand_group(value());
    } else if (key == "target") {
      value();
      read_target();
    } else if (key == "file") {
      value().read(instruction_.source.file);
    } else if (key == "line") {
      value().read(instruction_.source.line);
    } else if (key == "listing") {
      value().read(instruction_.listing_line);
    } else if (key == "from") {
      instruction_.original = value().quoted();
    } else {
      spelling::refuse_name(
          line_, "annotation", key,
          spelling::names("stall", "yield", "wait", "write", "read", "pipe", "passes", "bytes",
                          "writes", "target", "file", "line", "listing", "from"));
    }
  }

  Scanner& value() {
    line_.expect("=");
    return line_;
  }

  Scanner& line_;
  Instruction instruction_;
  std::string label_;
  std::optional<Pipe> pipe_;
  std::optional<std::uint8_t> bytes_;
  int types_ = 0;
  bool has_operands_ = false;
  bool has_control_ = false;
};

void count_slots(Program& program) {
  const auto count = [&](const Operand& operand) {
    if (operand.kind == Operand::Kind::reg)
      program.register_slots = std::max(program.register_slots, operand.index + operand.words);
    if (operand.kind == Operand::Kind::predicate)
      program.predicate_slots = std::max(program.predicate_slots, operand.index + operand.words);
  };
  for (const Instruction& instruction : program.instructions) {
    for_each_read(instruction, count);
    std::ranges::for_each(instruction.destinations, count);
  }
}

}  // namespace

void Assembler::add_line(Scanner& line, const OtherAnnotation& other) {
  constexpr std::uint32_t kMaxInstructions = 1 << 20;
  take_labels(line);
  if (line.at_end()) return;
  if (size() >= kMaxInstructions)
    line.fail(fmt::format("a program has at most {} instructions", with_commas(kMaxInstructions)));
  const InstructionParser parser(line, other);
  has_control_ |= parser.has_control();
  if (!parser.label().empty() || parser.instruction().target != 0)
    uses_.push_back({size(), parser.label(), line.where()});
  add(parser.instruction());
}

void Assembler::add(Instruction instruction) { instructions_.push_back(std::move(instruction)); }

void Assembler::take_labels(Scanner& line) {
  while (!line.peek_word().empty()) {
    Scanner ahead = line;
    const std::string label = ahead.word();
    if (!ahead.accept(":")) return;
    if (line.at_digit()) {
      if (line.number() != size())
        line.fail(fmt::format("this is instruction {}, not {}", size(), label));
    } else if (!labels_.emplace(label, size()).second) {
      line.fail(fmt::format("the label '{}' is defined twice", label));
    }
    line = ahead;
  }
}

void Assembler::finish(Program& program) {
  for (const LabelUse& use : uses_) {
    Instruction& instruction = instructions_[use.pc];
    if (!use.label.empty()) {
      const auto label = labels_.find(use.label);
      if (label == labels_.end())
        throw InputError(use.where, fmt::format("there is no label '{}'", use.label));
      instruction.target = label->second;
    }
    if (instruction.target >= size())
      throw InputError(use.where, "the target lies past the last instruction");
  }
  program.instructions = std::move(instructions_);
  count_slots(program);
}

Instruction parse_instruction(std::string_view text) {
  Scanner line(text, "instruction", 0);
  const InstructionParser parser(line, {});
  if (!parser.label().empty()) line.fail(fmt::format("there is no label '{}'", parser.label()));
  return parser.instruction();
}

Program parse_program(std::string_view text, const std::string& file) {
  Assembler assembler;
  scan_lines(text, file, [&](Scanner& line) { assembler.add_line(line); });
  Program program{.name = file, .listing_file = file};
  assembler.finish(program);
  program.registers = program.register_slots;
  return program;
}

}  // namespace hgemmsim
