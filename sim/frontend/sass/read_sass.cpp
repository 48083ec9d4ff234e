#include "sim/frontend/sass/read_sass.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/sass/guardrails.hpp"
#include "sim/frontend/sass/operand_syntax.hpp"
#include "sim/frontend/sass/relocations.hpp"
#include "sim/frontend/sass/resources.hpp"
#include "sim/frontend/sass/system_state.hpp"
#include "sim/frontend/sass/translate.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/unsupported_sass.hpp"

namespace hgemmsim {
namespace sass {
namespace {

constexpr std::string_view kCodePrefix = ".text.";

std::vector<std::string> kernel_names(const Listing& listing) {
  std::vector<std::string> names;
  for (const Section& section : listing.sections()) {
    const auto marks_entry = [](const Line& line) {
      return line.text.starts_with(".other") &&
             line.text.find("STO_CUDA_ENTRY") != std::string_view::npos;
    };
    if (section.name.starts_with(kCodePrefix) && std::ranges::any_of(section.lines, marks_entry)) {
      names.emplace_back(section.name.substr(kCodePrefix.size()));
    }
  }
  return names;
}

/// Machine code runs on later GPUs of its own generation, unless its
/// target ends in a letter.
void check_target(const Listing& listing, const GpuConfig& gpu) {
  const std::string_view target = listing.target().name;
  const Location where = listing.at(listing.target().line);
  const bool specific = is_architecture_specific(target);
  const int version = compute_capability_of(target);
  if (!target.starts_with("sm_") || find_target(version) == nullptr) {
    std::vector<std::string_view> known;
    known.reserve(kTargets.size());
    for (const auto& row : kTargets) known.push_back(row.name);
    throw InputError(where, fmt::format("SASS for {} cannot be read, only for {}", target,
                                        fmt::join(known, ", ")));
  }
  if (!gpu.isa.takes_sass()) {
    throw InputError(where,
                     fmt::format("this is SASS for {}, but {} takes only PTX", target, gpu.name));
  }
  const int own = gpu.isa.version();
  if (specific ? target != gpu.isa.target : version / 10 != own / 10 || version > own) {
    throw InputError(where, fmt::format("this is SASS for {}, but {} runs code for {}", target,
                                        gpu.name, gpu.isa.target));
  }
}

void translate_code(const Listing& listing, const CodeSection& code, const GpuConfig& gpu,
                    Program& program) {
  std::string refused;
  for (const RawInstruction& raw : code.instructions) {
    try {
      program.instructions.push_back(translate(raw, code.labels, gpu));
    } catch (const Refusal& refusal) {
      refused += fmt::format("\n  {}: {}: {}", listing.at(raw.line).text(), raw.text, refusal.why);
      if (raw.source.line != 0) {
        refused += fmt::format(" (from {}:{})", code.files[raw.source.file], raw.source.line);
      }
    }
  }
  if (!refused.empty()) {
    throw UnsupportedSass(fmt::format("{} has instructions that cannot run on {}:{}", program.name,
                                      gpu.name, refused));
  }
}

/// Marks the barriers that a warp may reach while diverged. The compiler puts a WARPSYNC a few
/// instructions before such a BAR.
void mark_unaligned_barriers(Program& program) {
  bool gathered = false;
  for (Instruction& instruction : program.instructions) {
    if (is_block_barrier(instruction.opcode)) instruction.modifiers.unaligned = gathered;
    if (instruction.pipe != Pipe::alu && instruction.pipe != Pipe::imad &&
        instruction.opcode != Opcode::nop)
      gathered = instruction.opcode == Opcode::warp_sync;
  }
}

/// Counts the registers and predicates, and renumbers the uniform registers to follow the others.
void number_registers(Program& program) {
  const auto for_each_operand = [&](auto visit) {
    for (Instruction& instruction : program.instructions) {
      for_each_read(instruction, visit);
      std::ranges::for_each(instruction.destinations, visit);
    }
  };
  std::uint32_t first_uniform = 0;
  for_each_operand([&](const Operand& operand) {
    if (operand.kind != Operand::Kind::reg || operand.uniform) return;
    first_uniform = std::max(first_uniform, operand.index + operand.words);
  });
  for_each_operand([&](Operand& operand) {
    if (operand.kind == Operand::Kind::reg) {
      if (operand.uniform) operand.index -= kFirstUniformRegister - first_uniform;
      program.register_slots = std::max(program.register_slots, operand.index + operand.words);
    } else if (operand.kind == Operand::Kind::predicate) {
      program.predicate_slots = std::max(program.predicate_slots, operand.index + 1);
    }
  });
}

/// Hashes the same bytes as for a cubin, so that a cubin and its listing have the same hash.
std::string hash_code(const Listing& listing, const CodeSection& code, const std::string& kernel) {
  std::string content;
  const auto append = [&](std::span<const std::byte> bytes) {
    content.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  for (const RawInstruction& raw : code.instructions)
    append(std::as_bytes(std::span(raw.encoding)));
  std::set<std::string_view> banks;
  for (const Section& section : listing.sections()) {
    std::string_view rest = section.name;
    if (!consume_prefix(rest, ".nv.constant") || rest.starts_with("0.")) continue;
    const std::size_t dot = rest.find('.');
    if (dot == std::string_view::npos || rest.substr(dot + 1) == kernel) banks.insert(section.name);
  }
  for (const std::string_view bank : banks) append(listing.data(bank).bytes);
  return sha256(content);
}

}  // namespace
}  // namespace sass

std::vector<std::string> sass_kernel_names(std::string_view listing, const std::string& file) {
  return sass::kernel_names(sass::Listing(listing, file));
}

std::vector<DeviceVariable> sass_variables(std::string_view listing, const std::string& file,
                                           std::uint64_t variable_base) {
  return sass::read_variables(sass::Listing(listing, file), variable_base);
}

Program read_sass(std::string_view listing, const std::string& file, const std::string& kernel,
                  const GpuConfig& gpu, std::uint64_t variable_base) {
  const sass::Listing parsed(listing, file);
  sass::check_target(parsed, gpu);
  const sass::Section* section = parsed.find(std::string(sass::kCodePrefix) + kernel);
  if (section == nullptr) {
    throw InputError(parsed.at(0),
                     "it has no kernel " + kernel + suggest(kernel, sass::kernel_names(parsed)));
  }
  sass::CodeSection code = sass::read_code_section(parsed, *section);
  if (code.instructions.empty())
    throw InputError(parsed.at(section->line), kernel + " has no code");

  Program program{.name = kernel,
                  .isa = Isa::sass,
                  .target = parsed.target().name,
                  .files = code.files,
                  .listing_file = file};
  sass::apply_relocations(parsed, kernel, variable_base, code);
  sass::translate_code(parsed, code, gpu, program);
  sass::read_resources(parsed, variable_base, program);
  program.uses_pairs = std::ranges::any_of(
      program.instructions, [](const Instruction& one) { return one.modifiers.pair; });
  sass::pass_guardrails(program);
  sass::mark_system_state(program);
  sass::number_registers(program);
  sass::mark_unaligned_barriers(program);
  program.code_hash = sass::hash_code(parsed, code, kernel);
  return program;
}

}  // namespace hgemmsim
