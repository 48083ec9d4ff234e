#include "sim/frontend/toolchain/cubin.hpp"

#include <cstring>
#include <map>

#include "sim/base/elf_file.hpp"
#include "sim/base/error.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/frontend/toolchain/cubin_symbols.hpp"

namespace hgemmsim {
namespace {

constexpr int kEntrySymbolFlag = 0x10;

// An .nv.info section is a list of records: a header, then `size` bytes if the format says so.
struct InfoHeader {
  std::uint8_t format, attribute;
  std::uint16_t size;
};
constexpr std::uint8_t kSizedInfoFormat = 4;

struct RegisterCountInfo {
  static constexpr std::uint8_t kAttribute = 0x2f;
  std::uint32_t symbol, registers;
};

struct ParameterInfo {
  static constexpr std::uint8_t kAttribute = 0x17;
  std::uint32_t unused;
  std::uint16_t ordinal, offset;
  std::uint32_t flags;

  std::uint32_t bytes() const { return flags >> 18; }
};

/// Replaces ParameterInfo in kernels with over 4 KiB of parameters.
struct LargeParameterInfo : ParameterInfo {
  static constexpr std::uint8_t kAttribute = 0x45;

  std::uint32_t bytes() const { return flags & 0xffff; }
};

class CubinReader {
 public:
  CubinReader(std::string_view cubin, std::string file) : file_(std::move(file)) {
    const ElfFile elf = required(read_elf(cubin));
    if (elf.header.e_machine != EM_CUDA) fail();
    for (const ElfSection& section : elf.sections) sections_.emplace(section.name, section);
  }

  std::vector<CubinKernel> kernels() const {
    std::map<std::size_t, std::uint32_t> registers;
    for (const auto& count : infos<RegisterCountInfo>(".nv.info"))
      registers[count.symbol] = count.registers;
    std::vector<CubinKernel> found;
    for (const auto& [name, symbol] : entries())
      found.push_back({name, registers[symbol], parameters(name), code_hash(name)});
    return found;
  }

  /// Each kernel's name and index, in the order of the symbol table.
  std::vector<std::pair<std::string, std::size_t>> entries() const {
    const std::vector<Elf64_Sym> symbols = section(".symtab").entries<Elf64_Sym>();
    std::vector<std::pair<std::string, std::size_t>> found;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      const Elf64_Sym& symbol = symbols[i];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kEntrySymbolFlag) != 0)
        found.emplace_back(required(section(".strtab").string_at(symbol.st_name)), i);
    }
    return found;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError({file_}, "this is not a cubin, or it is damaged");
  }

  template <class Part>
  Part required(std::optional<Part> part) const {
    if (!part) fail();
    return std::move(*part);
  }

  ElfSection section(std::string_view name) const {
    const auto found = sections_.find(name);
    return found != sections_.end() ? found->second : ElfSection{};
  }

  template <class Info>
  std::vector<Info> infos(const std::string& section_name) const {
    const std::string_view bytes = section(section_name).bytes;
    std::vector<Info> found;
    for (std::size_t at = 0; at < bytes.size();) {
      const auto header = required(read_record<InfoHeader>(bytes, at));
      at += sizeof header;
      if (header.format != kSizedInfoFormat) continue;
      if (header.attribute == Info::kAttribute)
        found.push_back(required(read_record<Info>(bytes, at)));
      at += header.size;
    }
    return found;
  }

  std::vector<Parameter> parameters(const std::string& kernel) const {
    const std::vector<Parameter> usual = parameters_from<ParameterInfo>(kernel);
    return usual.empty() ? parameters_from<LargeParameterInfo>(kernel) : usual;
  }

  template <class Info>
  std::vector<Parameter> parameters_from(const std::string& kernel) const {
    const auto records = infos<Info>(".nv.info." + kernel);
    std::vector<Parameter> result(records.size());
    for (const Info& info : records) {
      if (info.ordinal >= result.size()) fail();
      result[info.ordinal] = {info.offset, info.bytes()};
    }
    return result;
  }

  std::string code_hash(const std::string& kernel) const {
    std::string contents(section(".text." + kernel).bytes);
    for (const auto& [name, constants] : sections_) {
      if (!name.starts_with(".nv.constant") || name.starts_with(".nv.constant0.")) continue;
      const std::size_t owner = name.find('.', std::strlen(".nv.constant"));
      if (owner == std::string::npos || name.substr(owner + 1) == kernel)
        contents += constants.bytes;
    }
    return sha256(contents);
  }

  std::string file_;
  std::map<std::string_view, ElfSection> sections_;
};

}  // namespace

std::vector<CubinKernel> read_cubin(std::string_view cubin, const std::string& file) {
  return CubinReader(cubin, file).kernels();
}

std::map<std::string, std::size_t> kernel_symbols(std::string_view cubin, const std::string& file) {
  const auto entries = CubinReader(cubin, file).entries();
  return {entries.begin(), entries.end()};
}

bool predates_cuda_12_8(std::string_view cubin) {
  // Up to this ABI, which is CUDA 12's, e_version is the release: 128 for 12.8.
  constexpr int kLastAbiWithRelease = 7;
  const std::optional<Elf64_Ehdr> header = read_elf_header(cubin);
  return header && header->e_ident[EI_ABIVERSION] <= kLastAbiWithRelease && header->e_version < 128;
}

}  // namespace hgemmsim
