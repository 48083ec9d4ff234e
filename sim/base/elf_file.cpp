#include "sim/base/elf_file.hpp"

namespace hgemmsim {
namespace {

std::optional<ElfSection> read_section(std::string_view file, std::uint64_t header_offset) {
  const auto header = read_record<Elf64_Shdr>(file, header_offset);
  if (!header) return std::nullopt;
  ElfSection section{*header};
  if (header->sh_type == SHT_NOBITS) return section;
  // NVIDIA's own section types may, like SHT_NOBITS, take no space in the file.
  if (header->sh_type < SHT_LOOS && !holds_range(file, header->sh_offset, header->sh_size))
    return std::nullopt;
  if (header->sh_offset <= file.size())
    section.bytes = file.substr(header->sh_offset, header->sh_size);
  return section;
}

}  // namespace

std::optional<std::string_view> ElfSection::string_at(std::uint64_t offset) const {
  if (offset >= bytes.size()) return std::nullopt;
  return bytes.substr(offset, bytes.find('\0', offset) - offset);
}

std::optional<Elf64_Ehdr> read_elf_header(std::string_view bytes) {
  const auto header = read_record<Elf64_Ehdr>(bytes);
  if (!header || !bytes.starts_with(ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  return header;
}

std::optional<ElfFile> read_elf(std::string_view bytes) {
  const std::optional<Elf64_Ehdr> header = read_elf_header(bytes);
  if (!header || !holds_range(bytes, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) ||
      header->e_shstrndx >= header->e_shnum)
    return std::nullopt;
  ElfFile file{*header};
  for (std::uint64_t index = 0; index < header->e_shnum; ++index) {
    const auto section = read_section(bytes, header->e_shoff + index * sizeof(Elf64_Shdr));
    if (!section) return std::nullopt;
    file.sections.push_back(*section);
  }
  for (ElfSection& section : file.sections) {
    const auto name = file.sections[header->e_shstrndx].string_at(section.header.sh_name);
    if (!name) return std::nullopt;
    section.name = *name;
  }
  return file;
}

}  // namespace hgemmsim
