#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// Those that tools/completion has a script for.
std::vector<std::string> shell_names();

/// The words that could finish `line`, which starts with the program's name. They follow from what
/// the subcommands declare. If there are none, the shell offers files.
std::vector<std::string> completions_of(std::string_view line);

}  // namespace hgemmsim
