#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// The shells for which tools/completion has a script.
std::vector<std::string> shell_names();

/// The completions of `line`, which starts with the program's name. They come from the subcommands'
/// declarations. If there are none, the shell offers files.
std::vector<std::string> completions_of(std::string_view line);

}  // namespace hgemmsim
