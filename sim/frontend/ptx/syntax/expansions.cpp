// Expands calls and jump tables into plain statements. A call is inlined. A recursive call branches
// back to the start of the inlined body that contains it, and sets a call-site number by which that
// body returns. Names between parentheses cannot clash with those of the source.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/frontend/ptx/syntax/kernel_parser.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::string_view kTest = "(test)";
constexpr std::string_view kCaller = "(caller)";
constexpr std::string_view kFormal = "(formal)";
constexpr std::string_view kStart = "(start)";
constexpr std::string_view kReturn = "(return)";
constexpr std::string_view kResume = "(resume)";
constexpr std::string_view kNext = "(next)";
constexpr std::string_view kDone = "(done)";

Term name_term(std::string_view name) { return {.kind = Term::Kind::name, .name = name}; }
Term number_term(std::uint64_t value) { return {.kind = Term::Kind::integer, .value = value}; }

[[noreturn]] void refuse_statement(const Lexer& lexer, const Statement& statement,
                                   const std::string& cause) {
  throw InputError({lexer.where().file, statement.line}, cause);
}

}  // namespace

KernelParser::Call KernelParser::parse_call(const Statement& statement) {
  const auto parse_list = [&] {
    lexer_.expect("(");
    std::vector<Term> terms = lexer_.at(")") ? std::vector<Term>() : parse_terms();
    lexer_.expect(")");
    return terms;
  };
  Call call{statement};
  if (lexer_.at("(")) {
    call.results = parse_list();
    lexer_.expect(",");
  }
  call.callee = name_term(lexer_.take(Token::Kind::word, "a function"));
  while (lexer_.accept(",")) {
    if (lexer_.at("(")) {
      call.arguments = parse_list();
    } else {
      lexer_.take(Token::Kind::word, "a prototype");
    }
  }
  return call;
}

void KernelParser::expand_call(Call call) {
  const auto function = module_.functions.find(call.callee.name);
  const bool indirect = kernel_.find_variable(call.callee.name, scope_).has_value();
  const std::vector<std::string_view>& suffixes = call.statement.suffixes;
  const bool plain = suffixes.empty() || (suffixes.size() == 1 && suffixes[0] == ".uni");
  if (!plain || (!indirect && function == module_.functions.end())) {
    std::vector<Term>& operands = call.statement.operands = {call.callee};
    operands.insert(operands.end(), call.arguments.begin(), call.arguments.end());
    operands.insert(operands.end(), call.results.begin(), call.results.end());
    return add(std::move(call.statement));
  }
  begin_expansion(call.statement);
  if (indirect) {
    expand_indirect_call(call);
  } else {
    call_function(call, function->second);
  }
  end_expansion(call.statement);
}

void KernelParser::expand_indirect_call(const Call& call) {
  const auto fits = [&](const Term& actual, const Variable& formal) {
    const auto use = kernel_.find_variable(actual.name, scope_);
    return !use || kernel_.variables[use->variable].declared_bytes() == formal.declared_bytes();
  };
  for (const auto& [name, function] : module_.functions) {
    if (!std::ranges::equal(call.arguments, function.parameters, fits) ||
        !std::ranges::equal(call.results, function.results, fits)) {
      continue;
    }
    Call direct = call;
    direct.statement.scope = add_scope(call.statement.scope);
    add_branch_if(direct.statement, ".ne", true, call.callee, name_term(name), kNext);
    call_function(direct, function);
    add_branch(call.statement, kDone);
    place_label(direct.statement.scope, kNext);
  }
  add_like(call.statement, "trap", {}, {});
}

void KernelParser::call_function(const Call& call, const Entry& function) {
  if (call.arguments.size() != function.parameters.size() ||
      call.results.size() != function.results.size()) {
    refuse_statement(lexer_, call.statement,
                     fmt::format("'{}' takes {} arguments and gives {} results", function.name,
                                 function.parameters.size(), function.results.size()));
  }
  const auto active = std::ranges::find(frames_, &function, &Frame::function);
  if (active == frames_.end()) {
    inline_function(call, function);
  } else {
    recurse(call, *active);
  }
}

void KernelParser::inline_function(const Call& call, const Entry& function) {
  const std::uint32_t outer_scope = scope_;
  const Lexer after_call = std::exchange(lexer_, *function.body);
  open_scope(0);
  frames_.push_back({&function, scope_});
  Statement inside = call.statement;
  inside.scope = scope_;
  for (const Variable& result : function.results) declare(result, scope_);
  for (const Variable& parameter : function.parameters) declare(parameter, scope_);
  declare({.name = kCaller, .type = Type::u32}, scope_);
  pass(call, frames_.back(), false);
  add_like(inside, "mov", {".u32"}, {name_term(kCaller), number_term(0)});
  const std::uint32_t start = kernel_.statements.size();

  parse_body();

  const Frame frame = std::move(frames_.back());
  frames_.pop_back();
  place_label(frame.scope, kReturn);
  for (const std::uint32_t recursion : frame.recursions) {
    inside.scope = add_scope(frame.scope);
    kernel_.scopes[recursion].labels[kStart] = start;
    kernel_.scopes[inside.scope].labels[kResume] = kernel_.scopes[recursion].labels[kResume];
    add_branch_if(inside, ".eq", false, name_term(kCaller), number_term(recursion), kResume);
  }
  pass(call, frame, true);
  close_scope(outer_scope);
  lexer_ = after_call;
}

void KernelParser::recurse(const Call& call, Frame& frame) {
  if (std::ranges::count(frame.function->parameters, Storage::reg, &Variable::storage) > 0) {
    refuse_statement(lexer_, call.statement, "a recursive function must take .param parameters");
  }
  kernel_.recurses = true;
  Statement origin = call.statement;
  origin.scope = add_scope(origin.scope);
  frame.recursions.push_back(origin.scope);
  kernel_.scopes[origin.scope].variables[kCaller] = kernel_.scopes[frame.scope].variables[kCaller];
  const Term number = number_term(origin.scope);
  add_like(origin, kSave, {}, {number});
  pass(call, frame, false);
  add_like(origin, "mov", {".u32"}, {name_term(kCaller), number});
  add_branch(origin, kStart);
  place_label(origin.scope, kResume);
  pass(call, frame, true);
  add_like(origin, kRestore, {}, {number});
}

void KernelParser::pass(const Call& call, const Frame& frame, bool results) {
  const std::vector<Variable>& formals =
      results ? frame.function->results : frame.function->parameters;
  for (std::size_t i = 0; i < formals.size(); ++i) {
    Statement origin = call.statement;
    origin.scope = add_scope(origin.scope);
    const auto formal = kernel_.find_variable(formals[i].name, frame.scope);
    if (formal) kernel_.scopes[origin.scope].variables[kFormal] = formal->variable;
    if (results) {
      add_like(origin, kPass, {}, {call.results[i], name_term(kFormal)});
    } else {
      add_like(origin, kPass, {}, {name_term(kFormal), call.arguments[i]});
    }
  }
}

void KernelParser::expand_return(Statement statement) {
  statement.name = "bra";
  statement.operands.push_back(name_term(kReturn));
  add(std::move(statement));
}

void KernelParser::expand_jump_table(Statement statement) {
  const std::vector<Term> operands = statement.operands;
  const auto table =
      operands.size() == 2 ? jump_tables_.find(operands[1].name) : jump_tables_.end();
  std::erase(statement.suffixes, ".uni");
  if (table == jump_tables_.end() || statement.suffixes != std::vector<std::string_view>{".idx"}) {
    refuse_statement(lexer_, statement, "brx.idx takes an index and a list of .branchtargets");
  }
  begin_expansion(statement);
  const std::vector<Term>& targets = table->second;
  for (std::size_t i = 0; i + 1 < targets.size(); ++i) {
    add_branch_if(statement, ".eq", false, operands[0], number_term(i), targets[i].name);
  }
  add_branch(statement, targets.back().name);
  end_expansion(statement);
}

void KernelParser::begin_expansion(Statement& statement) {
  statement.scope = add_scope(statement.scope);
  if (std::optional<Term> guard = std::exchange(statement.guard, std::nullopt)) {
    guard->inverted = !guard->inverted;
    add_branch(statement, kDone, guard);
  }
}

void KernelParser::end_expansion(const Statement& statement) {
  place_label(statement.scope, kDone);
}

void KernelParser::add_like(const Statement& origin, std::string_view name,
                            std::vector<std::string_view> suffixes, std::vector<Term> operands) {
  Statement statement = origin;
  statement.name = name;
  statement.suffixes = std::move(suffixes);
  statement.operands = std::move(operands);
  add(std::move(statement));
}

void KernelParser::add_branch(const Statement& origin, std::string_view label,
                              std::optional<Term> guard) {
  add_like(origin, "bra", {}, {name_term(label)});
  kernel_.statements.back().guard = std::move(guard);
}

void KernelParser::add_branch_if(const Statement& origin, std::string_view comparison, bool wide,
                                 const Term& a, const Term& b, std::string_view label) {
  Statement test = origin;
  test.scope = add_scope(origin.scope);
  declare({.name = kTest, .type = Type::pred}, test.scope);
  add_like(test, "setp", {comparison, wide ? ".u64" : ".u32"}, {name_term(kTest), a, b});
  add_branch(test, label, name_term(kTest));
}

}  // namespace hgemmsim::ptx
