#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/cuda/journal.hpp"

namespace hgemmsim::cuda {

/// Starts a program with the shim CUDA libraries, and serves the calls of all its processes until
/// they end. `words` is its argv. The program inherits this process's input, output and
/// environment. Throws InputError.
Journal serve_program(const std::filesystem::path& program, std::vector<std::string> words,
                      const ExecOptions& options);

}  // namespace hgemmsim::cuda
