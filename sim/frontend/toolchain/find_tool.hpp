#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hgemmsim {

/// Finds a program of the CUDA Toolkit, such as "nvcc": at $HGEMMSIM_NVCC, else beside
/// $HGEMMSIM_NVCC, on PATH, or in bin/ of $CUDA_HOME, $CUDA_PATH, /usr/local/cuda or the project's
/// .tools. The setting "none" hides the program. Throws InputError if a setting names no program.
std::optional<std::filesystem::path> find_tool(const std::string& name);

/// As find_tool, but throws InputError, saying how to get it, if it is missing.
std::filesystem::path require_tool(const std::string& name, const std::string& purpose);

}  // namespace hgemmsim
