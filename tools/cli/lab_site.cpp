#include "tools/cli/lab_site.hpp"

#include <deque>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"

namespace hgemmsim {

std::filesystem::path lab_site_folder() {
  const std::filesystem::path folder = module_folder() / "lab";
  std::error_code ignored;
  if (exists(folder / "index.html", ignored)) return folder;
  throw InputError(
      "this build has no lab. The wheels and packages have it; in a checkout, tools/setup.sh --lab "
      "fetches Emscripten and builds it");
}

void write_lab_site(const std::filesystem::path& folder) try {
  const std::filesystem::path site = lab_site_folder();
  if (exists(folder) && !is_empty(folder) && !exists(folder / "simulator.js"))
    throw InputError({folder}, "it holds other files than a lab; name a new or empty folder");
  // No file gets its name until all are written.
  std::deque<OutputFile> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(site)) {
    if (!entry.is_regular_file()) continue;
    const std::filesystem::path copy = folder / entry.path().lexically_relative(site);
    create_directories(copy.parent_path());
    files.emplace_back(copy).write(read_file(entry.path()));
  }
  for (OutputFile& file : files) file.commit();
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError({folder}, "cannot write the site: " + error.code().message());
}

}  // namespace hgemmsim
