#include <fmt/format.h>

#include <algorithm>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/completions.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {

ExitStatus completion_command(CommandLine& line) {
  std::string shell;
  std::optional<std::string> typed;
  line.operand("[SHELL]", "bash, zsh or fish", shell);
  line.option("line", "TEXT", "For the scripts: list the ways to finish the last word of this line",
              [&](const std::string& text) { typed = text; });
  line.example("bash >> ~/.bashrc");
  if (!line.parse()) return ExitStatus::done;

  if (typed) {
    for (const std::string& word : completions_of(*typed)) print_result(word + "\n");
    return ExitStatus::done;
  }
  shell = to_lower(shell);
  if (std::ranges::count(shell_names(), shell) == 0)
    throw InputError(fmt::format("name a shell{}", suggest(shell, shell_names())));
  print_result(read_text_file(data_folder() / "tools" / "completion" / ("hgemmsim." + shell)));
  return ExitStatus::done;
}

}  // namespace hgemmsim
