#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "sim/base/binary_record.hpp"

namespace hgemmsim {

struct ElfSection {
  Elf64_Shdr header{};
  std::string_view name;
  std::string_view bytes;  ///< Empty if the section takes no space in the file.

  /// The section as a table, such as one of Elf64_Sym or Elf64_Dyn.
  template <class Entry>
  std::vector<Entry> entries() const {
    std::vector<Entry> table;
    while (const auto entry = read_record<Entry>(bytes, table.size() * sizeof(Entry)))
      table.push_back(*entry);
    return table;
  }
  /// The zero-terminated string at `offset` in a string table; none if it is out of bounds.
  std::optional<std::string_view> string_at(std::uint64_t offset) const;
};

/// A 64-bit ELF file: a cubin or a host program. It refers to the bytes that it was read from.
struct ElfFile {
  Elf64_Ehdr header{};
  std::vector<ElfSection> sections;
};

/// Both return none if the bytes are not 64-bit ELF, or if a part of the file lies outside them.
std::optional<Elf64_Ehdr> read_elf_header(std::string_view bytes);
std::optional<ElfFile> read_elf(std::string_view bytes);

}  // namespace hgemmsim
