// Gives a build that runs under `hgemmsim exec` the shared CUDA runtime. nvcc, CMake and Clang each
// ask for the static one in their own way, but all end with a linker that opens libcudart_static.a.
// The linker gets the shared library beside that file, and recognises it by its contents.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "sim/cuda/shim/interpose.hpp"

using hgemmsim::cuda::Word;

namespace {

constexpr std::string_view kStaticSuffix = "_static.a";
constexpr std::array<std::string_view, 3> kArchives = {"libcudart_static.a", "libcublas_static.a",
                                                       "libcublasLt_static.a"};

/// ld, ld.gold, x86_64-linux-gnu-ld.bfd, mold and the like.
bool is_linker() {
  std::string_view name = program_invocation_short_name;
  if (const std::size_t dash = name.find("-ld"); dash != std::string_view::npos)
    name.remove_prefix(dash + 1);
  return name == "ld" || name.starts_with("ld.") || name == "lld" || name == "mold";
}

bool is_static_cuda_library(const char* path) {
  const char* slash = std::strrchr(path, '/');
  const std::string_view name = slash == nullptr ? path : slash + 1;
  for (const std::string_view archive : kArchives) {  // NOLINT(readability-use-anyofallof)
    if (name == archive) return true;
  }
  return false;
}

/// Calls `open` with the shared library that stands for the file at `path`. It is apart from its
/// caller to keep the buffer off the stack of every other call.
template <class Open>
[[gnu::noinline]] Word open_shared(const char* path, Open open) {
  const auto stem = static_cast<int>(std::strlen(path) - kStaticSuffix.size());
  std::array<char, PATH_MAX> shared{};
  // NVIDIA's Python wheels hold no link without the version.
  for (const char* suffix : {".so", ".so.13"}) {
    std::snprintf(shared.data(), shared.size(), "%.*s%s", stem, path, suffix);
    if (access(shared.data(), R_OK) == 0) return open(std::bit_cast<Word>(shared.data()));
  }
  return open(std::bit_cast<Word>(path));
}

template <class Open>
Word open_file(Word path, Open open) {
  const auto* text = std::bit_cast<const char*>(path);
  return text != nullptr && is_linker() && is_static_cuda_library(text) ? open_shared(text, open)
                                                                        : open(path);
}

}  // namespace

#define HGEMMSIM_WRAP_OPEN(name)                                                  \
  HGEMMSIM_INTERPOSE(name) {                                                      \
    return open_file(a, [&](Word path) { return next(path, b, c, d, e, f, g); }); \
  }

HGEMMSIM_WRAP_OPEN(open)
HGEMMSIM_WRAP_OPEN(open64)
HGEMMSIM_WRAP_OPEN(fopen)
HGEMMSIM_WRAP_OPEN(fopen64)
