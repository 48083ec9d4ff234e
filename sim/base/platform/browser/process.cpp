#include "sim/base/platform/process.hpp"

#include "sim/base/error.hpp"

namespace hgemmsim {

ProcessResult run_process(const std::vector<std::string>& command) {
  throw InputError({command[0]}, "a browser cannot start a program");
}

}  // namespace hgemmsim
