#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/yaml_file.hpp"

// nvcc has flags that run any program, and passes its arguments to a shell. A workload file may be
// untrusted, so only allow-listed flags and shell-safe paths reach nvcc.
namespace hgemmsim {

/// A workload's `flags`, one word each, with -I made absolute from `folder`. Throws InputError for
/// any that is not known to be harmless.
std::vector<std::string> read_compiler_flags(const std::vector<YamlValue>& items,
                                             const std::filesystem::path& folder);

/// The whole command line of each stage, but for its input and output files.
std::vector<std::string> nvcc_arguments(const std::vector<std::string>& flags,
                                        const std::string& virtual_target);
std::vector<std::string> ptxas_arguments(const std::vector<std::string>& flags,
                                         const std::string& target);

/// Throws InputError if a shell would expand any part of the path inside double quotes.
void require_shell_safe(const std::filesystem::path& path, const Location& where);

}  // namespace hgemmsim
