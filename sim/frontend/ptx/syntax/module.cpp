#include "sim/frontend/ptx/syntax/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "sim/frontend/ptx/syntax/term.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint64_t kMaxAlignment = 1 << 16;
constexpr std::uint64_t kMaxBlockThreads = 1 << 16;

constexpr auto kStorageNames = std::to_array<std::pair<std::string_view, Storage>>({
    {".reg", Storage::reg},
    {".param", Storage::param},
    {".shared", Storage::shared},
    {".local", Storage::local},
    {".const", Storage::constant},
    {".global", Storage::global},
});

std::optional<Storage> storage_at(const Lexer& lexer) {
  for (const auto& [name, storage] : kStorageNames) {
    if (lexer.at(name)) return storage;
  }
  return std::nullopt;
}

bool at_linkage(const Lexer& lexer) {
  return lexer.at(".visible") || lexer.at(".extern") || lexer.at(".weak") || lexer.at(".common");
}

/// Everything before a variable's name.
Variable parse_attributes(Lexer& lexer) {
  Variable variable;
  while (at_linkage(lexer)) variable.external |= lexer.take().text == ".extern";
  const std::optional<Storage> storage = storage_at(lexer);
  if (!storage) lexer.fail_expecting("a state space such as .param");
  variable.storage = *storage;
  lexer.take();
  bool of_pointee = false;
  while (lexer.at(Token::Kind::directive)) {
    const std::string_view word = lexer.take().text;
    if (word == ".align") {
      const std::uint32_t alignment = parse_count(lexer, "an alignment", kMaxAlignment);
      if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
      if (!of_pointee) variable.alignment = alignment;
    } else if (word == ".v2" || word == ".v4") {
      variable.components = word.back() - '0';
    } else if (word == ".b128") {
      // Instructions only move such a value, so a vector can stand for it.
      variable.type = Type::u64;
      variable.components = 2;
    } else if (word == ".attribute") {
      lexer.skip_past(")");
    } else if (type_named(word) != Type::none) {
      variable.type = type_named(word);
    }
    of_pointee |= word == ".ptr";
  }
  variable.alignment =
      std::max(variable.alignment, type_bytes(variable.type) * variable.components);
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable variable) {
  variable.line = lexer.peek().line;
  variable.name = lexer.take(Token::Kind::word, "a name");
  if (lexer.accept("<")) {
    variable.numbered = parse_index(lexer, "a number of registers");
    lexer.expect(">");
  }
  for (; lexer.accept("["); lexer.expect("]")) {
    if (variable.extents.size() == 8) lexer.fail("an array may have at most 8 dimensions");
    variable.extents.push_back(lexer.at("]") ? 0 : parse_count(lexer, "an extent", 1ULL << 62));
  }
  if (lexer.accept("=")) {
    variable.initialiser = lexer;
    if (lexer.at("{")) {
      lexer.skip_braces();
    } else {
      parse_term(lexer);
    }
  }
  return variable;
}

Dim3 parse_extents(Lexer& lexer) {
  Dim3 extents;
  for (std::uint32_t* extent : {&extents.x, &extents.y, &extents.z}) {
    *extent = parse_count(lexer, "an extent", kMaxBlockThreads);
    if (!lexer.accept(",")) break;
  }
  if (extents.count() == 0) lexer.fail("an extent is at least 1");
  if (extents.count() > kMaxBlockThreads) lexer.fail("no block or cluster is that large");
  return extents;
}

void parse_entry_directive(Lexer& lexer, Entry& entry) {
  LaunchDirectives& directives = entry.directives;
  if (lexer.accept(".maxntid")) {
    entry.max_threads = parse_extents(lexer).count();
  } else if (lexer.accept(".reqntid")) {
    entry.max_threads = directives.block.emplace(parse_extents(lexer)).count();
  } else if (lexer.accept(".maxnreg")) {
    entry.max_registers = parse_index(lexer, "a number of registers");
  } else if (lexer.accept(".minnctapersm") || lexer.accept(".maxnctapersm")) {
    entry.min_blocks = parse_index(lexer, "a number of blocks");
  } else if (lexer.accept(".maxclusterrank")) {
    directives.max_cluster_blocks = parse_index(lexer, "a number of blocks");
  } else if (lexer.accept(".pragma")) {
    skip_pragma(lexer);
  } else if (lexer.accept(".reqnctapercluster")) {
    entry.cluster = parse_extents(lexer);
    directives.has_cluster_size = true;
  } else if (lexer.accept(".explicitcluster")) {
    directives.needs_cluster = true;
  } else if (lexer.accept(".blocksareclusters")) {
    directives.grid_counts_clusters = true;
  } else if (!lexer.accept(".noreturn")) {
    lexer.fail_expecting("'{'");
  }
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    parameters.push_back(parse_declarator(lexer, parse_attributes(lexer)));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

/// Reads what follows .entry or .func. A mere declaration has no body.
Entry parse_entry(Lexer& lexer) {
  Entry entry{.line = lexer.peek().line};
  entry.results = parse_parameters(lexer);
  entry.name = lexer.take(Token::Kind::word, "the name of a kernel or a function");
  entry.parameters = parse_parameters(lexer);
  while (!lexer.at("{") && !lexer.at(";")) parse_entry_directive(lexer, entry);
  if (lexer.accept(";")) return entry;
  entry.body = lexer;
  lexer.skip_braces();
  return entry;
}

/// Skips a section or an alias: up to a semicolon, or to the end of a body.
void skip_definition(Lexer& lexer) {
  while (!lexer.at("{")) {
    if (lexer.at(Token::Kind::end)) lexer.fail_expecting("';' or '{'");
    const Token token = lexer.take();
    if (token.text == ";") return;
    if (token.text == ".pragma") skip_pragma(lexer);
  }
  lexer.skip_braces();
}

void parse_target(Lexer& lexer, Module& module) {
  do {
    const Token token = lexer.peek();
    const std::string_view name = lexer.take(Token::Kind::word, "a target such as sm_80");
    if (!name.starts_with("sm_") && !name.starts_with("compute_")) continue;
    module.target = token;
    std::from_chars(name.data() + name.find('_') + 1, name.data() + name.size(),
                    module.target_version);
  } while (lexer.accept(","));
}

void parse_file(Lexer& lexer, Module& module) {
  const std::uint32_t number = parse_index(lexer, "a file number");
  const std::string_view quoted = lexer.take(Token::Kind::string, "a file name");
  std::string path;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) path += quoted[quoted[i] == '\\' ? ++i : i];
  module.files[number] = path;
  while (lexer.accept(",")) parse_term(lexer);  // Its time stamp and size.
}

void parse_module_item(Lexer& lexer, Module& module) {
  Lexer start = lexer;
  while (at_linkage(lexer)) lexer.take();
  if (lexer.accept(".entry")) {
    if (Entry entry = parse_entry(lexer); entry.body) module.entries.push_back(std::move(entry));
  } else if (lexer.accept(".func")) {
    if (const Entry entry = parse_entry(lexer); entry.body) module.functions[entry.name] = entry;
  } else if (lexer.accept(".section") || lexer.accept(".alias")) {
    skip_definition(lexer);
  } else if (lexer.accept(".target")) {
    parse_target(lexer, module);
  } else if (lexer.accept(".address_size")) {
    if (!lexer.accept("64")) lexer.fail("only .address_size 64 is supported");
  } else if (lexer.accept(".file")) {
    parse_file(lexer, module);
  } else if (lexer.accept(".pragma")) {
    skip_pragma(lexer);
  } else if (storage_at(lexer)) {
    for (Variable& variable : parse_declaration(start)) {
      module.variables.push_back(std::move(variable));
    }
    lexer = start;
  } else {
    lexer.fail_expecting("a kernel, a function or a variable");
  }
}

}  // namespace

std::uint64_t Variable::declared_bytes() const {
  std::uint64_t bytes = std::uint64_t{components} * type_bytes(type);
  for (const std::uint64_t extent : extents) {
    bytes = std::min(bytes * std::min(extent, kMaxVariableBytes), kMaxVariableBytes + 1);
  }
  return bytes;
}

Module parse_module(std::string_view text, const std::string& file) {
  Lexer lexer(text, file);
  if (!lexer.accept(".version")) lexer.fail_expecting("PTX, which starts with .version");
  lexer.take(Token::Kind::number, "a version such as 8.0");
  Module module;
  while (!lexer.at(Token::Kind::end)) parse_module_item(lexer, module);
  if (module.target_version == 0) throw InputError({file, 1}, "there is no .target such as sm_80");
  return module;
}

bool at_declaration(const Lexer& lexer) { return at_linkage(lexer) || storage_at(lexer); }

std::vector<Variable> parse_declaration(Lexer& lexer) {
  const Variable attributes = parse_attributes(lexer);
  std::vector<Variable> variables;
  do {
    variables.push_back(parse_declarator(lexer, attributes));
  } while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

void skip_pragma(Lexer& lexer) {
  do {
    lexer.take(Token::Kind::string, "a string");
  } while (lexer.accept(","));
  lexer.expect(";");
}

}  // namespace hgemmsim::ptx
