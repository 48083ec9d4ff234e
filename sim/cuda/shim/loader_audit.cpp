// The LD_AUDIT library of `hgemmsim exec` (see rtld-audit(7)). The dynamic linker asks it about
// every library that a process loads, before any search path applies. It answers with the shim of
// that name, if there is one, so neither DT_RPATH nor an absolute path leads to NVIDIA's library.
//
// Every process of the program loads it, so it uses the C library alone.
#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace {

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

/// The length of a library's name up to its major version: libcudart.so.13 of libcudart.so.13.0.96.
int soname_length(const char* name) {
  const char* suffix = std::strstr(name, ".so.");
  return static_cast<int>(
      (suffix == nullptr ? name + std::strlen(name) : strchrnul(suffix + 4, '.')) - name);
}

/// Adds the major version to the path of a shim that has none. In a Python wheel libcuda.so is a
/// copy of libcuda.so.1 and no link, and a process must not load both.
void add_major_version(char* path) {
  char* const name = std::strrchr(path, '/') + 1;
  const std::size_t length = std::strlen(name);
  name[-1] = '\0';
  DIR* folder = opendir(path);
  name[-1] = '/';
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    if (std::strncmp(entry->d_name, name, length) == 0 && entry->d_name[length] == '.')
      std::memcpy(name, entry->d_name, std::strlen(entry->d_name) + 1);
  }
  closedir(folder);
}

}  // namespace

extern "C" unsigned la_version(unsigned /*version*/) { return 1; }

extern "C" char* find_library(const char* wanted, uintptr_t* cookie,
                              unsigned stage) asm("la_objsearch");
extern "C" char* find_library(const char* wanted, uintptr_t* /*cookie*/, unsigned stage) {
  // The dynamic linker holds its lock while it uses the result.
  static std::array<char, PATH_MAX> shim;
  const char* name = file_name(wanted);
  Dl_info self{};
  if (stage != LA_SER_ORIG || std::strncmp(name, "lib", 3) != 0 || dladdr(&shim, &self) == 0)
    return const_cast<char*>(wanted);
  const auto folder_length = static_cast<int>(file_name(self.dli_fname) - self.dli_fname);
  std::snprintf(shim.data(), shim.size(), "%.*s%.*s", folder_length, self.dli_fname,
                soname_length(name), name);
  if (access(shim.data(), R_OK) != 0) return const_cast<char*>(wanted);
  add_major_version(shim.data());
  return shim.data();
}
