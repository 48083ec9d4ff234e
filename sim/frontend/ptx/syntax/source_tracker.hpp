#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/frontend/ptx/syntax/module.hpp"
#include "sim/frontend/ptx/syntax/term.hpp"
#include "sim/isa/instruction.hpp"

namespace hgemmsim::ptx {

/// Follows .loc directives, and finds the user's line behind code inlined from a library.
class SourceTracker {
 public:
  SourceTracker(const Module& module, std::vector<std::string>& files)
      : module_(module), files_(files) {}

  SourceLine current() const { return current_; }

  void parse_loc(Lexer& lexer) {
    const Position position = parse_position(lexer);
    const auto file = module_.files.find(position[0]);
    std::optional<Position> caller;
    while (lexer.accept(",")) {
      if (lexer.accept("inlined_at")) {
        caller = parse_position(lexer);
      } else {
        lexer.expect("function_name");
        lexer.take();
        if (lexer.accept("+")) lexer.take();
      }
    }
    const bool in_library =
        file == module_.files.end() || ("/" + file->second).find("/include/") != std::string::npos;
    if (caller && in_library) {
      const auto known = attributed_.find(*caller);
      current_ = known != attributed_.end() ? known->second : line_of(*caller);
    } else {
      current_ = line_of(position);
    }
    attributed_[position] = current_;
  }

 private:
  using Position = std::array<std::uint32_t, 3>;

  static Position parse_position(Lexer& lexer) {
    return {parse_index(lexer, "a file number"), parse_index(lexer, "a line"),
            parse_index(lexer, "a column")};
  }

  SourceLine line_of(const Position& position) {
    const auto file = module_.files.find(position[0]);
    if (file == module_.files.end() || position[1] == 0) return {};
    const auto [entry, added] = file_indices_.emplace(position[0], files_.size());
    if (added) files_.push_back(file->second);
    return {entry->second, position[1]};
  }

  const Module& module_;
  std::vector<std::string>& files_;
  std::map<std::uint32_t, std::uint32_t> file_indices_;
  std::map<Position, SourceLine> attributed_;
  SourceLine current_;
};

}  // namespace hgemmsim::ptx
