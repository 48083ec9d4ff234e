#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/frontend/ptx/syntax/module.hpp"
#include "sim/frontend/ptx/syntax/term.hpp"
#include "sim/isa/instruction.hpp"

namespace hgemmsim::ptx {

constexpr std::size_t kMaxStatements = 200'000;
constexpr std::size_t kMaxScopeDepth = 256;

/// Statements that stand for parts of a call. No text can spell them.
/// - kPass copies a parameter or a register, its second operand, to its first.
/// - kSave and kRestore surround a recursive call, whose number is their operand.
constexpr std::string_view kPass = "(pass)", kSave = "(save)", kRestore = "(restore)";

/// One PTX instruction, as parsed.
struct Statement {
  std::string_view text;
  int line = 0;
  SourceLine source;
  std::uint32_t scope = 0;
  bool in_function = false;
  std::optional<Term> guard;
  std::string_view name;
  std::vector<std::string_view> suffixes;  ///< With their dots.
  std::vector<Term> operands;
};

/// The names declared between one pair of braces. Scope 0 is the module.
struct Scope {
  std::uint32_t parent = 0;
  std::unordered_map<std::string_view, std::uint32_t> variables;
  /// Register ranges such as %r<8>, by their stem.
  std::unordered_map<std::string_view, std::uint32_t> numbered;
  /// To the index of the next statement.
  std::unordered_map<std::string_view, std::uint32_t> labels;
};

/// A variable, or one register of a numbered range.
struct VariableUse {
  std::uint32_t variable = 0;
  std::uint32_t number = 0;
};

/// A parsed kernel, with every name that it can see. Calls are inlined, and jump tables are
/// replaced by comparisons and branches.
struct Kernel {
  std::vector<Variable> variables;  ///< The module's, then the parameters, then its own.
  std::uint32_t first_parameter = 0, end_of_parameters = 0;
  std::vector<Scope> scopes;
  std::vector<Statement> statements;
  std::vector<std::string> files;
  std::unordered_map<std::string_view, std::uint64_t> function_addresses;
  bool recurses = false;

  /// Whether a variable is an argument or a result of a call.
  bool is_passed(std::uint32_t variable) const {
    return variables[variable].storage == Storage::param && variable >= end_of_parameters;
  }

  std::optional<VariableUse> find_variable(std::string_view name, std::uint32_t scope) const;
  std::optional<std::uint32_t> find_label(std::string_view name, std::uint32_t scope) const;
  /// Whether a statement has .cta_group::2.
  bool uses_pairs() const;
};

/// Parses the body of one kernel. Throws InputError.
Kernel parse_kernel(const Module& module, const Entry& entry);

/// The text on one line, with single spaces and no comments.
std::string single_spaced(std::string_view text);

}  // namespace hgemmsim::ptx
