#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/frontend/ptx/syntax/lexer.hpp"
#include "sim/isa/operand.hpp"
#include "sim/isa/program.hpp"

// The top-level declarations of a PTX module. Bodies and initialisers are parsed lazily, so that an
// error in one does not affect a kernel that does not use it. Names point into the text.
namespace hgemmsim::ptx {

constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 30;

enum class Storage : std::uint8_t { reg, param, shared, local, constant, global };

/// The declaration of a register, a parameter or a variable in memory.
struct Variable {
  std::string_view name;
  int line = 0;
  Storage storage = Storage::reg;
  Type type = Type::none;  ///< None for a type that is not supported.
  bool external = false;
  std::uint32_t alignment = 1;
  std::uint32_t components = 1;        ///< 4 for .v4.
  std::vector<std::uint64_t> extents;  ///< 0 for [].
  std::uint32_t numbered = 0;          ///< 8 for %r<8>.
  std::optional<Lexer> initialiser;

  /// The size in bytes. It saturates just above kMaxVariableBytes.
  std::uint64_t declared_bytes() const;
};

/// A kernel or a function.
struct Entry {
  std::string_view name;
  int line = 0;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  std::uint32_t max_threads = 0;
  std::uint32_t max_registers = 0;
  std::uint32_t min_blocks = 0;  ///< .minnctapersm
  Dim3 cluster;
  LaunchDirectives directives;
  std::optional<Lexer> body;
};

struct Module {
  Token target;
  int target_version = 0;  ///< 90 for sm_90a.
  std::vector<Variable> variables;
  std::vector<Entry> entries;
  std::map<std::string_view, Entry> functions;  ///< Those that have a body.
  std::map<std::uint32_t, std::string> files;
};

/// `text` and `file` must outlive the result. Throws InputError.
Module parse_module(std::string_view text, const std::string& file);

/// Whether the next token names a state space, or the linkage that comes before one.
bool at_declaration(const Lexer& lexer);

/// Reads a statement such as `.shared .align 4 .b8 a[16], b[32];`.
std::vector<Variable> parse_declaration(Lexer& lexer);

/// Skips the rest of a `.pragma`, which the simulator ignores.
void skip_pragma(Lexer& lexer);

}  // namespace hgemmsim::ptx
