#include "sim/trace/trace_header.hpp"

#include <fmt/format.h>

#include <concepts>

#include "sim/base/text.hpp"
#include "sim/isa/assembly_operands.hpp"
#include "sim/isa/default_pipe.hpp"
#include "sim/trace/event_rules.hpp"

namespace hgemmsim {
namespace {

constexpr auto kNoYes = spelling::names("no", "yes");
constexpr auto kDivergenceModels = spelling::names("stack", "independent");

/// Calls `visit(key, field)` for each key, in the order in which they are written.
template <class Header, class Visit>
void for_each_key(Header& header, Visit visit) {
  visit("kernel", header.program.name);
  visit("isa", header.program.isa);
  visit("target", header.program.target);
  visit("code_hash", header.program.code_hash);
  visit("grid", header.launch.grid);
  visit("block", header.launch.block);
  visit("cluster", header.launch.cluster);
  visit("pairs", header.program.uses_pairs);
  visit("registers", header.program.registers);
  visit("registers_estimated", header.program.registers_estimated);
  visit("shared_base", header.program.shared_base);
  visit("shared_bytes", header.program.static_shared_bytes);
  visit("dynamic_shared_bytes", header.launch.dynamic_shared_bytes);
  visit("local_bytes", header.program.local_bytes);
  visit("parameter_base", header.program.parameter_base);
  visit("arguments", header.launch.arguments);
  visit("workload", header.origin.workload);
  visit("params", header.origin.params);
  visit("operations", header.origin.operations);
  visit("gpu", header.origin.gpu);
  visit("scheduled_for", header.origin.scheduled_for);
  visit("conditions", header.origin.conditions);
  visit("depends_on_time", header.depends_on_time);
  visit("divergence", header.divergence);
  visit("derive_control", header.derive_control);
  visit("listing", header.program.listing_file);
  visit("files", header.program.files);
}

// Formats a header value. A default value gives the empty string, and its key is omitted.
std::string value_text(const std::string& text) { return text.empty() ? "" : in_quotes(text); }
std::string value_text(bool on) { return on ? "yes" : ""; }
std::string value_text(Isa isa) { return std::string(spelling::name_of(isa, spelling::kIsas)); }
std::string value_text(const Dim3& size) {
  return fmt::format("{}, {}, {}", size.x, size.y, size.z);
}

std::string value_text(std::unsigned_integral auto number) {
  return number == 0 ? "" : std::to_string(number);
}

std::string value_text(std::optional<DivergenceModel> model) {
  return model ? std::string(spelling::name_of(*model, kDivergenceModels)) : "";
}

std::string value_text(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + in_quotes(text);
  return list;
}

std::string value_text(const std::vector<std::byte>& bytes) {
  std::string digits;
  for (const std::byte byte : bytes) digits += fmt::format("{:02x}", std::to_integer<int>(byte));
  return digits;
}

void read_value(Scanner& line, std::string& text) {
  text = line.at("\"") ? line.quoted() : line.word();
}
void read_value(Scanner& line, bool& on) { on = spelling::read_name<bool>(line, "answer", kNoYes); }

void read_value(Scanner& line, Isa& isa) {
  isa = spelling::read_name<Isa>(line, "instruction set", spelling::kIsas);
}

void read_value(Scanner& line, Dim3& size) {
  for (std::uint32_t* extent : {&size.x, &size.y, &size.z}) {
    *extent = line.number(extent == &size.x ? 0x7fffffff : 0xffff);
    if (*extent == 0) line.fail("an extent is at least 1");
    if (extent == &size.z || !line.accept(",")) return;
  }
}

void read_value(Scanner& line, std::uint64_t& number) { line.read(number); }
void read_value(Scanner& line, std::uint32_t& number) { number = line.number(1 << 24); }

void read_value(Scanner& line, std::optional<DivergenceModel>& model) {
  model = spelling::read_name<DivergenceModel>(line, "divergence model", kDivergenceModels);
}

void read_value(Scanner& line, std::vector<std::string>& texts) {
  do {
    texts.push_back(line.quoted());
  } while (line.accept(","));
}

void read_value(Scanner& line, std::vector<std::byte>& bytes) {
  const std::string digits = line.word();
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const auto byte = parse_integer("0x" + digits.substr(at, 2));
    if (!byte || at + 1 == digits.size())
      line.fail("expected two hexadecimal digits for each byte");
    bytes.push_back(static_cast<std::byte>(*byte));
  }
}

}  // namespace

std::string header_text(const TraceHeader& header) {
  std::string text = fmt::format("hgemmsim trace {}\n", kTraceVersion);
  for_each_key(header, [&](std::string_view key, const auto& field) {
    if (key == "cluster" && header.launch.cluster.count() == 1 && !header.launch.has_cluster_size)
      return;
    if (key == "pairs" && !header.program.uses_pairs) return;
    const std::string value = value_text(field);
    if (!value.empty()) text += fmt::format("{} {}\n", key, value);
  });
  text += "\nprogram\n";
  std::uint32_t pc = 0;
  for (const Instruction& instruction : header.program.instructions)
    text += fmt::format("{:6}: {}\n", pc++, annotated_text(instruction));
  return text + "end\n";
}

void check_trace_version(std::uint64_t version, const Location& where) {
  if (version == kTraceVersion) return;
  throw InputError(where, fmt::format("this trace has format {}, and this hgemmsim reads format {}",
                                      version, kTraceVersion));
}

void HeaderReader::add_line(Scanner& line) {
  if (!started_) {
    read_first_line(line);
  } else if (!in_listing_) {
    read_key(line);
  } else if (line.accept_word("end")) {
    in_listing_ = false;
  } else {
    add_instruction(line, {});
  }
  line.expect_end();
}

std::uint32_t HeaderReader::add_instruction(Scanner& line,
                                            const Assembler::OtherAnnotation& other) {
  const std::uint32_t pc = code_.size();
  code_.add_line(line, other);
  if (code_.size() == pc) return pc;
  if (const char* fault = instruction_fault(code_.at(pc))) line.fail(fault);
  lines_.resize(code_.size(), line.where().line);
  return pc;
}

std::uint32_t HeaderReader::add_loop_branch(std::uint32_t target) {
  Instruction branch{.opcode = Opcode::bra, .target = target};
  branch.pipe = default_pipe(branch);
  loop_branches_.push_back(code_.size());
  code_.add(branch);
  return loop_branches_.back();
}

void HeaderReader::read_first_line(Scanner& line) {
  if (!line.accept_word("hgemmsim") || !line.accept_word("trace"))
    line.fail(fmt::format("a trace starts with the line 'hgemmsim trace {}'", kTraceVersion));
  check_trace_version(line.number(), line.where());
  header_.program.isa = Isa::ptx;
  header_.launch.block.x = kWarpSize;
  started_ = true;
}

void HeaderReader::read_key(Scanner& line) {
  constexpr std::uint64_t kMaxThreads = 4096;
  const std::string key = line.word();
  if (!keys_.insert(key).second) line.fail(fmt::format("'{}' is given twice", key));
  line.accept(":");
  in_listing_ = key == "program";
  std::vector<std::string_view> known = {"program", "warp"};
  bool found = in_listing_;
  for_each_key(header_, [&](const char* name, auto& field) {
    known.emplace_back(name);
    if (key != name) return;
    read_value(line, field);
    found = true;
  });
  if (!found) spelling::refuse_name(line, "key", key, known);
  if (key == "cluster") header_.launch.has_cluster_size = true;
  if (launch().block.count() > kMaxThreads)
    line.fail(fmt::format("a block has at most {} threads", kMaxThreads));
  if (launch().grid.count() > kMaxGridBlocks) line.fail("a grid has at most 2^32 blocks");
}

TraceHeader HeaderReader::finish(const std::string& file) {
  if (!started_) throw InputError({file}, "the trace is empty");
  if (in_listing_) throw InputError({file}, "the file ends inside the program, before its 'end'");
  try {
    check_cluster(header_.launch);
  } catch (const InputError& error) {
    throw InputError({file}, error.what());
  }
  Program& program = header_.program;
  header_.derive_control |= !code_.has_control();
  code_.finish(program);
  for (const std::uint32_t pc : loop_branches_)
    program.instructions[pc].guard = Operand::predicate(program.predicate_slots);
  if (!loop_branches_.empty()) ++program.predicate_slots;
  if (program.listing_file.empty()) {
    program.listing_file = file;
    for (std::size_t pc = 0; pc < lines_.size(); ++pc)
      program.instructions[pc].listing_line = lines_[pc];
  }
  if (program.registers == 0) {
    program.registers = std::max(program.register_slots, 1U);
    program.registers_estimated = true;
  }
  return std::move(header_);
}

}  // namespace hgemmsim
