#include "sim/frontend/ptx/syntax/kernel_parser.hpp"

#include <fmt/format.h>

#include <utility>

#include "sim/base/text.hpp"

namespace hgemmsim::ptx {
namespace {

[[noreturn]] void refuse_size(const Lexer& lexer) {
  lexer.fail(fmt::format("a kernel may have at most {} instructions and {} declarations",
                         with_commas(kMaxStatements), with_commas(4 * kMaxStatements)));
}

}  // namespace

KernelParser::KernelParser(const Module& module, const Entry& entry)
    : module_(module), entry_(entry), lexer_(*entry.body), sources_(module, kernel_.files) {}

Kernel KernelParser::parse() && {
  kernel_.scopes.emplace_back();
  for (const Variable& variable : module_.variables) declare(variable, 0);
  for (const auto& [name, function] : module_.functions) {
    kernel_.function_addresses.emplace(name,
                                       kInstructionBytes * (kernel_.function_addresses.size() + 1));
  }
  kernel_.first_parameter = kernel_.variables.size();
  open_scope(0);
  for (const Variable& parameter : entry_.parameters) declare(parameter, scope_);
  kernel_.end_of_parameters = kernel_.variables.size();
  parse_body();
  return std::move(kernel_);
}

std::uint32_t KernelParser::add_scope(std::uint32_t parent) {
  if (kernel_.scopes.size() + kernel_.variables.size() > 4 * kMaxStatements) refuse_size(lexer_);
  kernel_.scopes.push_back({.parent = parent});
  return kernel_.scopes.size() - 1;
}

void KernelParser::open_scope(std::uint32_t parent) {
  if (++depth_ > kMaxScopeDepth) {
    lexer_.fail(fmt::format("braces and calls are nested more than {} deep", kMaxScopeDepth));
  }
  scope_ = add_scope(parent);
}

void KernelParser::close_scope(std::uint32_t next) {
  scope_ = next;
  --depth_;
}

void KernelParser::declare(const Variable& variable, std::uint32_t scope) {
  if (kernel_.scopes.size() + kernel_.variables.size() > 4 * kMaxStatements) refuse_size(lexer_);
  const Storage storage = variable.storage;
  const bool is_static = storage != Storage::reg && storage != Storage::param &&
                         storage != Storage::local && !frames_.empty();
  std::uint32_t id = kernel_.variables.size();
  if (is_static) id = statics_.emplace(variable.name.data(), id).first->second;
  Scope& declared_in = kernel_.scopes[scope];
  auto& names = variable.numbered > 0 ? declared_in.numbered : declared_in.variables;
  const auto [entry, added] = names.emplace(variable.name, id);
  if (added) {
    if (id == kernel_.variables.size()) kernel_.variables.push_back(variable);
  } else if (kernel_.variables[entry->second].external && !is_static) {
    kernel_.variables[entry->second] = variable;
  } else if (!variable.external || is_static) {
    throw InputError({lexer_.where().file, variable.line},
                     fmt::format("'{}' is declared twice", variable.name));
  }
}

void KernelParser::parse_body() {
  const std::size_t outside = depth_;
  do {
    parse_item();
  } while (depth_ > outside);
}

void KernelParser::parse_item() {
  if (lexer_.accept("{")) {
    open_scope(scope_);
  } else if (lexer_.accept("}")) {
    close_scope(kernel_.scopes[scope_].parent);
  } else if (lexer_.accept(".loc")) {
    sources_.parse_loc(lexer_);
  } else if (lexer_.accept(".pragma")) {
    skip_pragma(lexer_);
  } else if (at_declaration(lexer_)) {
    for (const Variable& variable : parse_declaration(lexer_)) declare(variable, scope_);
  } else if (!lexer_.accept(";")) {
    parse_label_or_statement();
  }
}

void KernelParser::parse_label(const Token& name) {
  if (kernel_.scopes[scope_].labels.contains(name.text)) {
    lexer_.fail(fmt::format("label '{}' is defined twice", name.text));
  }
  lexer_.expect(":");
  if (lexer_.accept(".branchtargets")) {
    jump_tables_[name.text] = parse_terms();
  } else if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) {
    lexer_.skip_past(";");  // An indirect call's own operands say which functions fit it.
  } else {
    place_label(scope_, name.text);
  }
}

void KernelParser::parse_label_or_statement() {
  const Token first = lexer_.peek();
  Statement statement{.line = first.line,
                      .source = sources_.current(),
                      .scope = scope_,
                      .in_function = !frames_.empty()};
  if (lexer_.accept("@")) statement.guard = parse_term(lexer_);
  statement.name = lexer_.take(Token::Kind::word, "an instruction");
  if (!statement.guard && lexer_.at(":")) return parse_label(first);
  while (lexer_.at(Token::Kind::directive)) statement.suffixes.push_back(lexer_.take().text);
  if (statement.name == "call") {
    Call call = parse_call(statement);
    end_statement(call.statement, first.text.data());
    return expand_call(std::move(call));
  }
  if (!lexer_.at(";")) statement.operands = parse_terms();
  end_statement(statement, first.text.data());
  if (statement.name == "brx") return expand_jump_table(std::move(statement));
  if (statement.name == "ret" && statement.in_function) return expand_return(std::move(statement));
  add(std::move(statement));
}

std::vector<Term> KernelParser::parse_terms() {
  std::vector<Term> terms;
  do {
    terms.push_back(parse_term(lexer_));
  } while (lexer_.accept(","));
  return terms;
}

void KernelParser::end_statement(Statement& statement, const char* start) {
  statement.text = {start, lexer_.peek().text.data()};
  if (lexer_.accept(";")) return;
  throw InputError({lexer_.where().file, statement.line},
                   fmt::format("a ',' or ';' is missing in this '{}'", statement.name));
}

void KernelParser::add(Statement statement) {
  if (kernel_.statements.size() == kMaxStatements) refuse_size(lexer_);
  kernel_.statements.push_back(std::move(statement));
}

void KernelParser::place_label(std::uint32_t scope, std::string_view name) {
  kernel_.scopes[scope].labels[name] = kernel_.statements.size();
}

}  // namespace hgemmsim::ptx
