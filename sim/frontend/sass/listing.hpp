#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"

// The parser of nvdisasm's output (a listing), which is an ELF file written as assembler source.
namespace hgemmsim::sass {

struct Line {
  std::string_view text;  ///< Trimmed, and never empty.
  int number = 0;

  /// The label that this line defines; empty if it defines none.
  std::string_view label() const;
};

struct Target {
  std::string name;  ///< Such as "sm_90a".
  int line = 0;
};

struct Section {
  std::string_view name;
  int line = 0;
  std::vector<Line> lines;
};

/// The contents of a data section.
struct SectionData {
  /// A relocation: a value that is a symbol's address or index, and so far holds only its addend.
  struct Reference {
    std::string_view symbol;
    int bytes = 0;
  };

  std::vector<std::byte> bytes;
  std::map<std::string_view, std::size_t> labels;
  std::map<std::size_t, Reference> references;  ///< By offset.

  /// A little-endian number; bytes past the end read as zero.
  std::uint64_t read(std::size_t offset, int count) const;
  void write(std::size_t offset, int count, std::uint64_t value);
};

/// A listing, split into sections. It points into the text, which must outlive it.
class Listing {
 public:
  /// Throws InputError if the text names no target.
  Listing(std::string_view text, std::string file);

  Location at(int line) const { return {file_, line}; }
  const Target& target() const { return target_; }
  const std::vector<Section>& sections() const { return sections_; }
  /// The section of this name; null if there is none.
  const Section* find(std::string_view name) const;
  /// Assembles a data section. The result is empty if there is no such section.
  SectionData data(std::string_view name) const;

 private:
  std::string file_;
  Target target_;
  std::vector<Section> sections_;
};

/// Removes and returns the text up to the first blank, and drops the blanks after it.
std::string_view take_word(std::string_view& text);

/// Parses text that consists only of digits in this base.
std::optional<std::uint64_t> parse_digits(std::string_view text, int base);

}  // namespace hgemmsim::sass
