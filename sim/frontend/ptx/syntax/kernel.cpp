#include "sim/frontend/ptx/syntax/kernel.hpp"

#include <algorithm>

#include <charconv>

#include "sim/frontend/ptx/syntax/kernel_parser.hpp"

namespace hgemmsim::ptx {
namespace {

std::optional<VariableUse> find_numbered(const Kernel& kernel, const Scope& scope,
                                         std::string_view name) {
  // The stem may itself end in digits, as in %r2<8>.
  for (std::size_t cut = name.find_last_not_of("0123456789") + 1; cut < name.size(); ++cut) {
    const auto found = scope.numbered.find(name.substr(0, cut));
    if (found == scope.numbered.end()) continue;
    std::uint32_t number = 0;
    const auto parsed = std::from_chars(name.data() + cut, name.data() + name.size(), number);
    if (parsed.ec == std::errc() && number < kernel.variables[found->second].numbered) {
      return VariableUse{found->second, number};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<VariableUse> Kernel::find_variable(std::string_view name, std::uint32_t scope) const {
  for (;; scope = scopes[scope].parent) {
    const auto found = scopes[scope].variables.find(name);
    if (found != scopes[scope].variables.end()) return VariableUse{found->second};
    const std::optional<VariableUse> use = find_numbered(*this, scopes[scope], name);
    if (use || scope == 0) return use;
  }
}

std::optional<std::uint32_t> Kernel::find_label(std::string_view name, std::uint32_t scope) const {
  for (; scope != 0; scope = scopes[scope].parent) {
    const auto found = scopes[scope].labels.find(name);
    if (found != scopes[scope].labels.end()) return found->second;
  }
  return std::nullopt;
}

Kernel parse_kernel(const Module& module, const Entry& entry) {
  return KernelParser(module, entry).parse();
}

std::string single_spaced(std::string_view text) {
  const std::string no_file;
  std::string result;
  const char* previous_end = text.data();
  for (Lexer lexer(text, no_file); !lexer.at(Token::Kind::end);) {
    const std::string_view token = lexer.take().text;
    if (token.data() != previous_end) result += ' ';
    result += token;
    previous_end = token.data() + token.size();
  }
  return result;
}

bool Kernel::uses_pairs() const {
  return std::ranges::any_of(statements, [](const Statement& statement) {
    return std::ranges::count(statement.suffixes, ".cta_group::2") != 0;
  });
}

}  // namespace hgemmsim::ptx
