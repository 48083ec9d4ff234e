#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "sim/frontend/ptx/syntax/kernel.hpp"
#include "sim/frontend/ptx/syntax/source_tracker.hpp"

namespace hgemmsim::ptx {

/// Reads a kernel's body, and the bodies of the functions that it calls.
class KernelParser {
 public:
  KernelParser(const Module& module, const Entry& entry);

  Kernel parse() &&;

 private:
  /// A function whose body is being read.
  struct Frame {
    const Entry* function = nullptr;
    std::uint32_t scope = 0;                ///< The scope of its parameters.
    std::vector<std::uint32_t> recursions;  ///< The scope of each recursive call to it.
  };

  struct Call {
    Statement statement;
    Term callee;
    std::vector<Term> results, arguments;
  };

  // Declarations and statements: kernel_parser.cpp.
  std::uint32_t add_scope(std::uint32_t parent);
  void open_scope(std::uint32_t parent);
  void close_scope(std::uint32_t next);
  void declare(const Variable& variable, std::uint32_t scope);
  void parse_body();
  void parse_item();
  void parse_label(const Token& name);
  void parse_label_or_statement();
  std::vector<Term> parse_terms();
  void end_statement(Statement& statement, const char* start);
  void add(Statement statement);

  // What replaces calls and jump tables: expansions.cpp.
  Call parse_call(const Statement& statement);
  void expand_call(Call call);
  void expand_indirect_call(const Call& call);
  void call_function(const Call& call, const Entry& function);
  void inline_function(const Call& call, const Entry& function);
  void recurse(const Call& call, Frame& frame);
  void pass(const Call& call, const Frame& frame, bool results);
  void expand_return(Statement statement);
  void expand_jump_table(Statement statement);
  /// Moves a statement to a scope of its own, and its guard to a branch to that scope's end.
  void begin_expansion(Statement& statement);
  void end_expansion(const Statement& statement);
  void add_like(const Statement& origin, std::string_view name,
                std::vector<std::string_view> suffixes, std::vector<Term> operands);
  void add_branch(const Statement& origin, std::string_view label, std::optional<Term> guard = {});
  /// Emits a comparison of `a` and `b`, as 64-bit values if `wide`, and a branch if it holds.
  void add_branch_if(const Statement& origin, std::string_view comparison, bool wide, const Term& a,
                     const Term& b, std::string_view label);
  void place_label(std::uint32_t scope, std::string_view name);

  const Module& module_;
  const Entry& entry_;
  Lexer lexer_;
  Kernel kernel_;
  SourceTracker sources_;
  std::uint32_t scope_ = 0;
  std::size_t depth_ = 0;
  std::vector<Frame> frames_;
  std::map<std::string_view, std::vector<Term>> jump_tables_;
  /// Static variables, which all inlined copies of a function share, by their position in the
  /// source.
  std::map<const char*, std::uint32_t> statics_;
};

}  // namespace hgemmsim::ptx
