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

/// How the kernels of several processes use one GPU: in turn, or side by side as under NVIDIA's
/// Multi-Process Service.
enum class Sharing : std::uint8_t { time_slices, mps };

struct SharingProgram {
  std::filesystem::path program;
  std::vector<std::string> words;
  double sm_percent = 100;  ///< Its cap on SMs.
};

/// As serve_program(), for programs that start together and share the GPUs. They must not wait for
/// each other. The exit status is that of the first one that fails.
Journal serve_sharing_programs(const std::vector<SharingProgram>& programs, Sharing sharing,
                               const ExecOptions& options);

}  // namespace hgemmsim::cuda
