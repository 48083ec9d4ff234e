#include "sim/base/platform/environment.hpp"

#include <fmt/chrono.h>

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

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string today() { return fmt::format("{:%F}", fmt::gmtime(std::time(nullptr))); }

}  // namespace hgemmsim
