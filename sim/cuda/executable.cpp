#include "sim/cuda/executable.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/compiler_flags.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"

namespace hgemmsim::cuda {
namespace {

namespace fs = std::filesystem;

/// What lies beyond the file's end reads as zero.
class ElfFile {
 public:
  explicit ElfFile(const fs::path& path) : file_(path, std::ios::binary) {}

  template <class Record>
  Record at(std::uint64_t offset) {
    Record record{};
    file_.clear();
    file_.seekg(offset).read(reinterpret_cast<char*>(&record), sizeof record);
    return record;
  }
  std::string name_at(std::uint64_t offset) {
    auto letters = at<std::array<char, 256>>(offset);
    letters.back() = '\0';
    return letters.data();
  }

 private:
  std::ifstream file_;
};

bool is_startable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Linkage read_linkage(const fs::path& program) {
  ElfFile file(program);
  const auto header = file.at<Elf64_Ehdr>(0);
  if (!file.name_at(0).starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  const auto section_at = [&](std::uint64_t index) {
    return file.at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  Linkage linkage;
  for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    linkage.has_gpu_code |=
        file.name_at(section_at(header.e_shstrndx).sh_offset + section.sh_name) == ".nv_fatbin";
    if (section.sh_type != SHT_DYNAMIC) continue;
    for (std::uint64_t at = section.sh_offset;; at += sizeof(Elf64_Dyn)) {
      const auto entry = file.at<Elf64_Dyn>(at);
      if (entry.d_tag == DT_NULL) break;
      linkage.has_fixed_search_path |= entry.d_tag == DT_RPATH;
      if (entry.d_tag == DT_NEEDED)
        linkage.libraries.push_back(
            file.name_at(section_at(section.sh_link).sh_offset + entry.d_un.d_val));
    }
  }
  return linkage;
}

void require_servable(const Linkage& linkage, const std::string& program) {
  constexpr std::array kClosedLibraries = {"libcublas",   "libcudnn",    "libcufft",    "libcurand",
                                           "libcusolver", "libcusparse", "libcutensor", "libnccl"};
  bool is_linked = false;
  for (const std::string& library : linkage.libraries) {
    const auto names_it = [&](const char* stem) { return library.starts_with(stem); };
    if (std::ranges::any_of(kClosedLibraries, names_it))
      throw InputError({program}, fmt::format("it is linked to {}. {}", library, kLibraryAdvice));
    if (names_it("libcudart.") && library != "libcudart.so.13")
      throw InputError({program},
                       fmt::format("it is linked to {}. Build it with CUDA 13.", library));
    is_linked |= names_it("libcudart.") || names_it("libcuda.");
  }
  if (linkage.has_gpu_code && !is_linked) {
    throw InputError({program}, fmt::format("it holds the static CUDA runtime, which is nvcc's "
                                            "default. {} Or give its .cu file instead.",
                                            kStaticRuntimeAdvice));
  }
}

fs::path find_program(const std::string& name) {
  if (name.find('/') == std::string::npos) {
    for (const std::string_view folder : split(environment_value("PATH"), ':')) {
      if (is_startable(fs::path(folder) / name)) return fs::path(folder) / name;
    }
  }
  if (is_startable(name)) return name;
  std::error_code ignored;
  throw InputError({name}, fs::exists(name, ignored) ? "this is neither a program nor a .cu file"
                                                     : "there is no such program");
}

fs::path shim_folder() {
  std::error_code ignored;
  fs::path folder = module_folder();
  if (!fs::exists(folder / "libcudart.so.13", ignored) ||
      !fs::exists(folder / "libcuda.so.1", ignored))
    throw InputError({folder}, "the shim CUDA libraries are missing; keep lib/ beside bin/");
  if (folder.string().find_first_of(":;") != std::string::npos)
    throw InputError({folder}, "the dynamic linker cannot search a folder with : or ; in its path");
  return folder;
}

void build_program(const fs::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const fs::path& output) {
  const fs::path libraries = shim_folder();
  require_shell_safe(libraries, {libraries});
  std::vector<std::string> arguments = nvcc_arguments(flags, virtual_target(target));
  std::erase(arguments, "-ptx");
  arguments.insert(arguments.end(),
                   {fmt::format("-code={},{}", real_target(target), virtual_target(target)),
                    "-cudart=none", "-L" + libraries.string(), "-lcudart", "-lcuda"});
  try {
    write_file(output, compile_source(source, arguments));
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("undefined reference to `cu") == std::string_view::npos)
      throw;
    throw InputError(fmt::format("{}\n{}", error.what(), kLibraryAdvice));
  }
  fs::permissions(output, fs::perms::owner_all);
}

}  // namespace hgemmsim::cuda
