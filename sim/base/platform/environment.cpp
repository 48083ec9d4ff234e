#include "sim/base/platform/environment.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace hgemmsim {

std::filesystem::path program_file() {
  std::error_code ignored;
  return std::filesystem::read_symlink(kThisProgram, ignored);
}

std::filesystem::path module_folder() {
  return program_file().parent_path().parent_path() / "lib" / "hgemmsim";
}

bool is_executable(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> environment_entries() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::string today() { return fmt::format("{:%F}", fmt::gmtime(std::time(nullptr))); }

}  // namespace hgemmsim
