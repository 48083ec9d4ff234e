#include "sim/base/platform/process.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <system_error>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/files.hpp"

namespace hgemmsim {

ProcessResult run_process(const std::vector<std::string>& command) {
  spdlog::debug("running {}", fmt::join(command, " "));
  const ScratchFolder scratch;
  const ChildProcess::Setup setup{.program = command[0],
                                  .arguments = command,
                                  .input = "/dev/null",
                                  .output = scratch.path() / "output",
                                  .errors = scratch.path() / "errors"};
  const ProcessExit exit = ChildProcess(setup).wait();
  // Python survives Ctrl-C, and must not take it for the tool's verdict on its input and cache
  // that.
  if (exit.signal == SIGINT)
    throw std::system_error(std::make_error_code(std::errc::interrupted), command[0]);
  return {exit.succeeded(), read_file(setup.output), read_file(setup.errors)};
}

}  // namespace hgemmsim
