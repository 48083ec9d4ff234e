#include "sim/base/platform/data_folder.hpp"

#include <dlfcn.h>
#include <link.h>

#include "sim/base/platform/environment.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

/// The shared library that holds this code, or else the program.
fs::path find_own_file() {
  Dl_info symbol;
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_own_file), &symbol, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  if (module == nullptr || *module->l_name == '\0') return program_file();
  std::error_code ignored;
  return fs::canonical(module->l_name, ignored);
}

const fs::path& own_file() {
  static const fs::path file = find_own_file();
  return file;
}

/// Resolves the path at load time: it may be relative, and the program may change directory later.
[[gnu::constructor]] void find_own_file_on_loading() { own_file(); }

fs::path find_data_folder() {
  if (fs::path chosen = environment_value("HGEMMSIM_DATA"); !chosen.empty()) return chosen;
  const fs::path here = own_file().parent_path();
  // Python's extension module lies in the prefix itself, the program in bin, and the library in lib
  // or in a folder such as lib/x86_64-linux-gnu.
  for (const fs::path& prefix : {here, here.parent_path(), here.parent_path().parent_path()}) {
    for (const fs::path& folder : {prefix / "share" / "hgemmsim", prefix})
      if (is_data_folder(folder)) return folder;
  }
  return HGEMMSIM_SOURCE_DIR;
}

}  // namespace

const fs::path& data_folder() {
  static const fs::path folder = find_data_folder();
  return folder;
}

}  // namespace hgemmsim
