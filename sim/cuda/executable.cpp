#include "sim/cuda/executable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/elf_file.hpp"
#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/memory.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/compiler_flags.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"

namespace hgemmsim::cuda {
namespace {

namespace fs = std::filesystem;

Linkage linkage_of(const ElfFile& elf) {
  Linkage linkage;
  for (const ElfSection& section : elf.sections) {
    linkage.has_gpu_code |= section.name == ".nv_fatbin";
    if (section.header.sh_type != SHT_DYNAMIC || section.header.sh_link >= elf.sections.size())
      continue;
    const ElfSection& strings = elf.sections[section.header.sh_link];
    for (const Elf64_Dyn& entry : section.entries<Elf64_Dyn>()) {
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED)
        linkage.libraries.emplace_back(strings.string_at(entry.d_un.d_val).value_or(""));
    }
  }
  return linkage;
}

void link_to_shims(std::vector<std::string>& arguments) {
  for (const std::string& flag : arguments) {
    if (flag.starts_with("-lcublas") && flag.ends_with("_static"))
      throw InputError({flag}, std::string(kLibraryAdvice));
  }
  const fs::path shims = shim_folder();
  require_shell_safe(shims, {shims});
  // The shims come first in the search path, so that a flag such as -lcublas finds them.
  arguments.insert(arguments.begin(), "-L" + shims.string());
  // The linker looks for what one shim needs of another in NVIDIA's library of that name.
  arguments.insert(arguments.end(),
                   {"-cudart=none", "-lcudart", "-Xlinker=--allow-shlib-undefined"});
}

}  // namespace

Linkage read_linkage(const fs::path& program) try {
  const InputFile file = InputFile::open(program);
  const MappedMemory bytes = map_file(file);
  if (bytes == nullptr) return {};
  const auto elf = read_elf({reinterpret_cast<const char*>(bytes.get()), file.size});
  return elf ? linkage_of(*elf) : Linkage{};
} catch (const InputError&) {
  return {};  // A program may be executable without being readable.
}

void require_servable(const Linkage& linkage, const std::string& program) {
  constexpr std::array kClosedLibraries = {"libcudnn",    "libcufft",    "libcurand", "libcusolver",
                                           "libcusparse", "libcutensor", "libnccl"};
  constexpr std::array kReplacedLibraries = {"libcudart.", "libcublas.", "libcublasLt."};
  bool is_linked = false;
  for (const std::string& library : linkage.libraries) {
    const auto names_it = [&](const char* stem) { return library.starts_with(stem); };
    if (std::ranges::any_of(kClosedLibraries, names_it))
      throw InputError({program}, fmt::format("it is linked to {}. {}", library, kLibraryAdvice));
    if (std::ranges::any_of(kReplacedLibraries, names_it) && !library.ends_with(".so.13"))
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
      if (is_executable(fs::path(folder) / name)) return fs::path(folder) / name;
    }
  }
  if (is_executable(name)) return name;
  std::error_code ignored;
  if (!fs::exists(name, ignored)) throw InputError({name}, "there is no such program");
  throw InputError(
      {name},
      "this is neither a program nor a .cu file. A script needs its interpreter, as in "
      "'-- python model.py'");
}

fs::path shim_folder() {
  std::error_code ignored;
  fs::path folder = module_folder();
  for (const std::string_view file : std::array<std::string_view, 5>{
           "libcudart.so.13", "libcuda.so.1", kAuditLibrary, kPreloadLibrary, kTimedWaitsLibrary}) {
    if (!fs::exists(folder / file, ignored))
      throw InputError({folder}, "the shim CUDA libraries are missing; keep lib/ beside bin/");
  }
  constexpr std::size_t kLongestAuditPath = 254;  // glibc skips a longer one in silence.
  if ((folder / kAuditLibrary).string().size() > kLongestAuditPath)
    throw InputError({folder}, "this path is too long for the dynamic linker's LD_AUDIT");
  if (folder.string().find_first_of(":;") != std::string::npos)
    throw InputError({folder}, "the dynamic linker cannot search a folder with : or ; in its path");
  return folder;
}

bool is_source(const std::string& program) { return to_lower(program).ends_with(".cu"); }

void build_program(const fs::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const fs::path& output, Libraries libraries) {
  std::vector<std::string> arguments = nvcc_arguments(flags, virtual_target(target));
  std::erase(arguments, "-ptx");
  arguments.insert(
      arguments.end(),
      {fmt::format("-code={},{}", real_target(target), virtual_target(target)), "-lcuda"});
  if (libraries == Libraries::shims) link_to_shims(arguments);
  try {
    write_file(output, compile_source(source, arguments));
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (message.find("undefined reference to `cu") == std::string_view::npos) throw;
    const bool wants_blas = message.find("reference to `cublas") != std::string_view::npos;
    throw InputError(fmt::format(
        "{}\n{}", message,
        wants_blas ? "Link cuBLAS with --flag=-lcublas, and cuBLASLt with --flag=-lcublasLt."
                   : kLibraryAdvice));
  }
  fs::permissions(output, fs::perms::owner_all);
  if (libraries == Libraries::shims) require_servable(read_linkage(output), source);
}

}  // namespace hgemmsim::cuda
