#include "sim/frontend/ptx/read_ptx.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"
#include "sim/frontend/ptx/lower/lower.hpp"
#include "sim/frontend/ptx/lower/stack.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kMaxBlocks = 10'000;
constexpr int kMaxThreadRegisters = 255;
/// What ptxas counts beyond live values: the stack pointer, two it reserves, and alignment.
constexpr int kOverheadRegisters = 4;

std::vector<std::string> entry_names(const ptx::Module& module) {
  std::vector<std::string> names;
  names.reserve(module.entries.size());
  for (const ptx::Entry& entry : module.entries) names.emplace_back(entry.name);
  return names;
}

const ptx::Entry& find_entry(const ptx::Module& module, const std::string& file,
                             const std::string& kernel) {
  for (const ptx::Entry& entry : module.entries) {
    if (entry.name == kernel) return entry;
  }
  if (module.entries.empty()) throw InputError({file}, "there is no kernel (.entry)");
  throw InputError({file},
                   fmt::format("no kernel '{}'{}", kernel, suggest(kernel, entry_names(module))));
}

/// Throws one InputError with everything that keeps the kernel from running on this GPU.
void refuse_unsupported(const ptx::Module& module, const ptx::Entry& entry,
                        const std::vector<ptx::RefusedStatement>& statements,
                        const std::string& file, const GpuConfig& gpu) {
  std::vector<std::string> lines;
  const auto refuse = [&](int line, std::string_view what, std::string_view reason) {
    lines.push_back(fmt::format("{}: {}: {}", Location{file, line}.text(), what, reason));
  };
  const bool specific = is_architecture_specific(module.target.text);
  if (module.target_version > gpu.isa.version() ||
      (specific && module.target_version != gpu.isa.version()) ||
      (is_family_specific(module.target.text) &&
       module.target_version / 10 != gpu.isa.version() / 10)) {
    refuse(module.target.line, fmt::format(".target {}", module.target.text),
           fmt::format("this GPU's target is {}", gpu.isa.target));
  }
  for (const auto& [line, name, reason] : statements) refuse(line, name, reason);
  if (lines.empty()) return;
  throw InputError({file, entry.line}, fmt::format("kernel '{}' cannot run on {}:\n  {}",
                                                   entry.name, gpu.name, fmt::join(lines, "\n  ")));
}

/// The estimated registers per thread. ptxas would spill rather than exceed the kernel's launch
/// bounds.
std::uint32_t estimate_registers(int live, const ptx::Entry& entry, const GpuConfig& gpu) {
  std::uint32_t registers = std::min(live + kOverheadRegisters, kMaxThreadRegisters);
  if (entry.max_registers > 0) registers = std::min(registers, entry.max_registers);
  if (entry.max_threads > 0) {
    registers =
        std::clamp<std::uint32_t>(gpu.sm.registers / entry.max_threads / 8 * 8, 1, registers);
  }
  return registers;
}

/// The registers with which ptxas starts a kernel that uses setmaxnreg: all that the directives
/// allow, but no more than an increase asks for. It is 0 if the directives do not fix them.
std::uint32_t registers_at_entry(const Program& program, const ptx::Entry& entry,
                                 const GpuConfig& gpu) {
  std::uint64_t registers = entry.max_registers;
  if (registers == 0 && entry.max_threads != 0 && entry.min_blocks != 0) {
    const auto warps = divide_up<std::uint64_t>(entry.max_threads, kWarpSize);
    const auto resident = round_up<std::uint64_t>(warps * entry.min_blocks, gpu.sm.sub_cores);
    registers = gpu.sm.registers / (resident * kWarpSize) / 8 * 8;
  }
  std::uint64_t largest = 0;
  for (const Instruction& one : program.instructions) {
    if (one.modifiers.register_change == RegisterChange::increase)
      largest = std::max(largest, one.sources[0].value);
  }
  return std::min<std::uint64_t>(
      {registers, kMaxThreadRegisters, largest == 0 ? registers : largest});
}

/// ptxas ignores setmaxnreg when it cannot tell the registers at entry, or cannot keep to the
/// limits. Its register count then differs from registers_at_entry(), and setmaxnreg becomes a nop.
void settle_register_pool(const ptx::Entry& entry, const GpuConfig& gpu, Program& program) {
  if (std::ranges::count(program.instructions, Opcode::setmaxnreg, &Instruction::opcode) == 0)
    return;
  const std::uint32_t at_entry = registers_at_entry(program, entry, gpu);
  if (program.registers_estimated && at_entry != 0) program.registers = at_entry;
  if (program.registers == at_entry) return;
  for (Instruction& one : program.instructions) {
    if (one.opcode == Opcode::setmaxnreg) one.modifiers = {};
  }
}

void compile(ptx::Function& function, const ptx::Entry& entry, const GpuConfig& gpu,
             std::optional<std::uint32_t> registers, bool as_written, Program& program) {
  const Datapath& datapath = gpu.compiler_datapath;
  (as_written ? ptx::legalise : ptx::optimise)(function);
  ptx::choose_pipes(function, gpu.isa);
  std::optional<int> usable;
  if (registers) usable = static_cast<int>(*registers) - kOverheadRegisters;
  if (!as_written) ptx::schedule_blocks(function, datapath, usable);
  const int live = registers ? 0 : ptx::register_pressure(function);
  ptx::assign_scoreboards(function, datapath);
  ptx::emit_program(function, datapath, program);
  program.registers = registers.value_or(estimate_registers(live, entry, gpu));
  program.registers_estimated = !registers;
  settle_register_pool(entry, gpu, program);
}

/// Replaces PTX's constant WARP_SZ by its value, and keeps every other word in its column.
std::string with_warp_size(std::string_view text, int lanes) {
  constexpr std::string_view kName = "WARP_SZ";
  std::string result(text);
  const auto continues_name = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 ||
                                text[at] == '_' || text[at] == '$');
  };
  for (std::size_t at = 0; (at = text.find(kName, at)) != std::string_view::npos;
       at += kName.size()) {
    if (!continues_name(at - 1) && !continues_name(at + kName.size()))
      result.replace(at, kName.size(), fmt::format("{:<{}}", lanes, kName.size()));
  }
  return result;
}

/// Hashes the statements as written, so the hash depends on neither the GPU nor the passes.
std::string hash_code(const ptx::Kernel& kernel, const Program& program) {
  std::string code;
  const auto append = [&](const std::vector<std::byte>& bytes) {
    code.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  for (const ptx::Statement& statement : kernel.statements) {
    code += ptx::single_spaced(statement.text) + ';';
    if (statement.name != "bra") continue;
    code += std::to_string(*kernel.find_label(statement.operands[0].name, statement.scope));
  }
  code += fmt::format("{} {}", program.static_shared_bytes, program.local_bytes);
  for (const auto& [bank, bytes] : program.constant_banks) append(bytes);
  for (const DeviceVariable& variable : program.device_variables) append(variable.initial);
  return sha256(code);
}

}  // namespace

std::vector<std::string> ptx_kernel_names(std::string_view text, const std::string& file) {
  return entry_names(ptx::parse_module(text, file));
}

std::vector<DeviceVariable> ptx_variables(std::string_view text, const std::string& file,
                                          std::uint64_t module_base) {
  const ptx::Module module = ptx::parse_module(text, file);
  if (module.entries.empty()) return {};
  const ptx::Kernel any = ptx::parse_kernel(module, module.entries[0]);
  Program program{.listing_file = file};
  const std::vector<ptx::Placement> placements = ptx::lay_out(any, program, module_base);
  for (std::uint32_t id = 0; id < any.first_parameter; ++id) {
    const auto [offset, bytes] = placements[id];
    if (any.variables[id].storage != ptx::Storage::constant || bytes == 0) continue;
    const auto first = program.constant_banks[kConstantVariableBank].begin() + offset;
    program.device_variables.push_back(
        {std::string(any.variables[id].name), kConstantVariables + offset, {first, first + bytes}});
  }
  return program.device_variables;
}

Program read_ptx(std::string_view text, const std::string& file, const std::string& kernel,
                 const GpuConfig& gpu, std::optional<std::uint32_t> registers,
                 std::optional<std::uint64_t> module_base, std::span<const DeviceVariable> placed,
                 bool as_written) {
  const std::string resized =
      gpu.isa.warp_size != kWarpSize ? with_warp_size(text, gpu.isa.warp_size) : "";
  const ptx::Module module = ptx::parse_module(resized.empty() ? text : resized, file);
  const ptx::Entry& entry = find_entry(module, file, kernel);
  const ptx::Kernel source = ptx::parse_kernel(module, entry);
  Program program{.name = kernel,
                  .isa = Isa::ptx,
                  .target = std::string(module.target.text),
                  .files = source.files,
                  .listing_file = file,
                  .shared_base = static_cast<std::uint32_t>(gpu.shared.reserved_block_bytes),
                  .max_threads = entry.max_threads,
                  .cluster = entry.cluster,
                  .directives = entry.directives,
                  .uses_pairs = source.uses_pairs(),
                  .parameter_base = kPtxAbi.parameter_base};
  const std::vector<ptx::Placement> placements = ptx::lay_out(source, program, module_base, placed);
  auto [function, refused, frame] = ptx::lower_kernel(source, placements, gpu.isa, as_written);
  refuse_unsupported(module, entry, refused, file, gpu);

  const Location where{file, entry.line};
  if (function.blocks.size() > kMaxBlocks) {
    throw InputError(
        where, fmt::format("a kernel may have at most {} basic blocks", with_commas(kMaxBlocks)));
  }
  try {
    if (source.recurses) ptx::build_stack(function, frame, program);
    compile(function, entry, gpu, registers, as_written, program);
  } catch (const ptx::TooManyLiveRegisters&) {
    throw InputError(
        where, fmt::format("at most {} registers may be live at once, and {} when "
                           "summed over all basic blocks",
                           with_commas(ptx::kMaxLiveRegisters), with_commas(ptx::kMaxLiveEntries)));
  }
  program.code_hash = hash_code(source, program);
  return program;
}

}  // namespace hgemmsim
