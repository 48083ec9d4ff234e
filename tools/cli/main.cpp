#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/base/platform/memory.hpp"
#include "sim/base/text.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {
namespace {

std::string overview() {
  std::string commands;
  for (const Command& command : kCommands)
    commands += fmt::format("  {:<10} {}\n", command.name, command.summary);
  return fmt::format(R"(A cycle-level GPU simulator for half-precision matrix multiplication.

Usage: hgemmsim COMMAND [ARGUMENT...]
       hgemmsim COMMAND --help
       hgemmsim --version

Commands:
{}
Start with:
  hgemmsim run mma-pipelined --mnk 1024,1024,1024

Exit status: 0 done; 1 the kernel faulted, hung or failed its check; 2 bad input.
)",
                     commands);
}

ExitStatus dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return ExitStatus::bad_input;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string name = to_lower(words[0]);
  if (name == "help" || name == "--help" || name == "-h") {
    print_result(overview());
    return ExitStatus::done;
  }
  if (name == "--version") {
    print_result(fmt::format("hgemmsim {}\n", version()));
    return ExitStatus::done;
  }
  std::vector<std::string> names;
  for (const Command& command : kCommands) {
    names.emplace_back(command.name);
    if (name != command.name) continue;
    CommandLine line(command.name, command.summary, {words.begin() + 1, words.end()});
    return command.perform(line);
  }
  throw InputError(fmt::format("unknown command '{}'{}", words[0], suggest(name, names)));
}

ExitStatus report_error(ExitStatus status, const std::string& message) {
  spdlog::error("{}", message);
  return status;
}

ExitStatus guarded_main(int argc, char** argv) {
  try {
    use_huge_pages_for_heap();
    start_logging();
    // With this signal ignored, a file-size quota fails a write with a message, as a full disk
    // does.
    std::signal(SIGXFSZ, SIG_IGN);
    return dispatch({argv + 1, argv + argc});
  } catch (const InputError& error) {
    return report_error(ExitStatus::bad_input, with_plain_names(error.what()));
  } catch (const KernelFault& fault) {
    return report_error(ExitStatus::failed, with_plain_names(fault.what()));
  } catch (const std::bad_alloc&) {
    return report_error(ExitStatus::bad_input, "this run needs more memory than the host has");
  } catch (const std::exception& error) {
    return report_error(ExitStatus::internal_error,
                        fmt::format("a fault in hgemmsim itself: {}", error.what()));
  }
}

}  // namespace
}  // namespace hgemmsim

int main(int argc, char** argv) { return static_cast<int>(hgemmsim::guarded_main(argc, argv)); }
