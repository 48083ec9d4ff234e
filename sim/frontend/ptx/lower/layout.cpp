#include "sim/frontend/ptx/lower/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "sim/base/numbers.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint64_t kMaxParameterBytes = 32'764;
constexpr std::uint64_t kMaxConstantBytes = 64 << 10;
constexpr std::uint64_t kMinDynamicAlignment = 16;
constexpr std::uint64_t kDeviceVariableAlignment = 256;

/// Storage allocation: assigns an address in its state space to each variable that a kernel uses.
class Layout {
 public:
  Layout(const Kernel& kernel, Program& program)
      : kernel_(kernel),
        program_(program),
        placements_(kernel.variables.size()),
        used_(kernel.variables.size()),
        addressed_(kernel.variables.size()),
        initialisers_(kernel.variables.size()) {}

  std::vector<Placement> run(std::optional<std::uint64_t> module_base,
                             std::span<const DeviceVariable> placed) && {
    if (module_base) mark_module_variables();
    for (const Statement& statement : kernel_.statements) {
      for (const Term& operand : statement.operands) mark_used(operand, statement.scope);
      if (statement.name == "mov" || statement.name == "cvta") mark_addressed(statement);
    }
    mark_initialisers();
    place_parameters();
    place_shared();
    program_.local_bytes = round_up<std::uint64_t>(place(Storage::local, 0, kMaxLocalBytes), 4);
    const std::uint64_t constant_bytes =
        place(Storage::constant, 0, kMaxConstantBytes, placed, kConstantVariables);
    place(Storage::global, module_base.value_or(kDeviceVariableBase), kMaxVariableBytes, placed);
    fill_memory(constant_bytes);
    return std::move(placements_);
  }

 private:
  [[noreturn]] void fail(const Variable& variable, std::string_view cause) const {
    throw InputError({program_.listing_file, variable.line},
                     fmt::format("'{}' {}", variable.name, cause));
  }

  void mark_used(const Term& term, std::uint32_t scope) {
    for (const Term& item : term.items) mark_used(item, scope);
    if (term.kind != Term::Kind::name) return;
    const std::optional<VariableUse> use = kernel_.find_variable(term.name, scope);
    if (!use || used_[use->variable]) return;
    used_[use->variable] = true;
    if (kernel_.variables[use->variable].initialiser) unread_.push_back(use->variable);
  }

  void mark_module_variables() {
    for (std::uint32_t id = 0; id < kernel_.first_parameter; ++id) {
      const Variable& variable = kernel_.variables[id];
      const bool lasts =
          variable.storage == Storage::global || variable.storage == Storage::constant;
      if (lasts && !variable.external)
        mark_used({.kind = Term::Kind::name, .name = variable.name}, 0);
    }
  }

  void mark_addressed(const Statement& statement) {
    if (statement.operands.size() != 2) return;
    const auto use = kernel_.find_variable(statement.operands[1].name, statement.scope);
    if (use) addressed_[use->variable] = true;
  }

  Storage storage_of(std::uint32_t id) const {
    return kernel_.is_passed(id) && addressed_[id] ? Storage::local : kernel_.variables[id].storage;
  }

  /// An initialiser may hold the addresses of further variables.
  void mark_initialisers() {
    while (!unread_.empty()) {
      const std::uint32_t id = unread_.back();
      unread_.pop_back();
      Lexer lexer = *kernel_.variables[id].initialiser;
      initialisers_[id] = parse_term(lexer);
      mark_used(initialisers_[id], 0);
    }
  }

  /// A variable's array extents. A missing first extent is taken from the initialiser, and a
  /// vector's component count comes last.
  std::vector<std::uint64_t> shape_of(std::uint32_t id) const {
    const Variable& variable = kernel_.variables[id];
    std::vector<std::uint64_t> shape = variable.extents;
    if (!shape.empty() && shape[0] == 0) shape[0] = initialisers_[id].items.size();
    if (variable.components > 1) shape.push_back(variable.components);
    return shape;
  }

  /// Puts a variable at or after `end`, within `limit` bytes from `start`. Returns the new end.
  std::uint64_t append(std::uint32_t id, std::uint64_t start, std::uint64_t end,
                       std::uint64_t limit) {
    const Variable& variable = kernel_.variables[id];
    if (type_bytes(variable.type) == 0) fail(variable, "has a type that is not supported");
    if (variable.external) fail(variable, "is defined in another module");
    std::uint64_t bytes = type_bytes(variable.type);
    for (const std::uint64_t extent : shape_of(id)) {
      bytes = std::min(bytes * std::min(extent, limit + 1), limit + 1);
    }
    const std::uint64_t alignment = std::max<std::uint64_t>(
        variable.alignment, variable.storage == Storage::global ? kDeviceVariableAlignment : 1);
    placements_[id] = {start + round_up(end - start, alignment), bytes};
    end = placements_[id].address + bytes;
    if (end - start > limit) {
      fail(variable, fmt::format("takes its state space beyond {} bytes", with_commas(limit)));
    }
    return end;
  }

  bool is_dynamic_shared(std::uint32_t id) const {
    return kernel_.variables[id].storage == Storage::shared && kernel_.variables[id].external;
  }

  /// Lays out one state space as ptxas does: the kernel's own variables, then the module's, each in
  /// declaration order. Variables in `placed` keep their address, less `window`, and the others
  /// follow them.
  std::uint64_t place(Storage storage, std::uint64_t start, std::uint64_t limit,
                      std::span<const DeviceVariable> placed = {}, std::uint64_t window = 0) {
    std::uint64_t end = start;
    std::map<std::string_view, std::uint64_t> fixed;
    for (const DeviceVariable& variable : placed) {
      const std::uint64_t address = variable.address - window;
      if (address - start > limit) continue;  // A variable of another state space.
      fixed[variable.name] = address;
      end = std::max(end, address + variable.initial.size());
    }
    for (std::size_t i = 0; i < kernel_.variables.size(); ++i) {
      const std::uint32_t id = (kernel_.first_parameter + i) % kernel_.variables.size();
      if (!used_[id] || storage_of(id) != storage || is_dynamic_shared(id)) continue;
      const auto known = fixed.find(kernel_.variables[id].name);
      end = known == fixed.end() ? append(id, start, end, limit)
                                 : std::max(end, append(id, known->second, known->second, limit));
    }
    return end;
  }

  void place_parameters() {
    const std::uint64_t start = program_.parameter_base;
    std::uint64_t end = start;
    for (std::uint32_t id = kernel_.first_parameter; id < kernel_.end_of_parameters; ++id) {
      end = append(id, start, end, kMaxParameterBytes);
      program_.parameters.push_back({static_cast<std::uint32_t>(placements_[id].address - start),
                                     static_cast<std::uint32_t>(placements_[id].bytes)});
    }
  }

  void place_shared() {
    std::uint64_t bytes =
        place(Storage::shared, program_.shared_base, kMaxVariableBytes) - program_.shared_base;
    std::vector<std::uint32_t> dynamic;
    for (std::uint32_t id = 0; id < used_.size(); ++id) {
      if (!used_[id] || !is_dynamic_shared(id)) continue;
      dynamic.push_back(id);
      bytes = round_up(
          bytes, std::max<std::uint64_t>(kernel_.variables[id].alignment, kMinDynamicAlignment));
    }
    for (const std::uint32_t id : dynamic) placements_[id].address = program_.shared_base + bytes;
    program_.static_shared_bytes = bytes;
  }

  void fill_memory(std::uint64_t constant_bytes) {
    if (constant_bytes > 0) {
      program_.constant_banks[kConstantVariableBank].resize(
          round_up<std::uint64_t>(constant_bytes, 4));
    }
    for (std::uint32_t id = 0; id < used_.size(); ++id) {
      const Variable& variable = kernel_.variables[id];
      const auto [address, bytes] = placements_[id];
      if (!used_[id] || bytes == 0) continue;
      std::span<std::byte> memory;
      if (variable.storage == Storage::constant) {
        memory = std::span(program_.constant_banks[kConstantVariableBank]).subspan(address, bytes);
      } else if (variable.storage == Storage::global) {
        program_.device_variables.push_back(
            {std::string(variable.name), address, std::vector<std::byte>(bytes)});
        memory = program_.device_variables.back().initial;
      }
      if (!variable.initialiser) continue;
      if (memory.empty()) fail(variable, "is in a state space that takes no initialiser");
      fill(variable, initialisers_[id], shape_of(id), memory);
    }
  }

  void fill(const Variable& variable, const Term& term, std::span<const std::uint64_t> shape,
            std::span<std::byte> memory) const {
    if (shape.empty()) {
      const std::uint64_t bits = element_bits(variable, term);
      for (std::size_t i = 0; i < memory.size(); ++i) {
        memory[i] = static_cast<std::byte>(bits >> 8 * i);
      }
      return;
    }
    if (term.kind != Term::Kind::vector || term.items.size() > shape[0]) {
      fail(variable, "has an initialiser of another shape");
    }
    const std::size_t stride = memory.size() / shape[0];
    for (std::size_t i = 0; i < term.items.size(); ++i) {
      fill(variable, term.items[i], shape.subspan(1), memory.subspan(i * stride, stride));
    }
  }

  std::uint64_t element_bits(const Variable& variable, const Term& term) const {
    if (const auto bits = literal_bits(term, variable.type)) return *bits;
    const auto function = kernel_.function_addresses.find(term.name);
    if (function != kernel_.function_addresses.end()) return function->second;
    const auto use = kernel_.find_variable(term.name, 0);
    const Storage storage = use ? kernel_.variables[use->variable].storage : Storage::reg;
    if (!use || (term.generic && storage != Storage::global && storage != Storage::constant)) {
      fail(variable, "has an initialiser that is not supported");
    }
    const std::uint64_t window =
        term.generic && storage == Storage::constant ? kConstantVariables : 0;
    return window + placements_[use->variable].address + term.value;
  }

  const Kernel& kernel_;
  Program& program_;
  std::vector<Placement> placements_;
  std::vector<bool> used_;
  std::vector<bool> addressed_;
  std::vector<Term> initialisers_;
  std::vector<std::uint32_t> unread_;
};

}  // namespace

std::vector<Placement> lay_out(const Kernel& kernel, Program& program,
                               std::optional<std::uint64_t> module_base,
                               std::span<const DeviceVariable> placed) {
  return Layout(kernel, program).run(module_base, placed);
}

}  // namespace hgemmsim::ptx
