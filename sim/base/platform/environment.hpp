#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hgemmsim {

/// The running program, even after its file has been replaced.
constexpr const char* kThisProgram = "/proc/self/exe";

/// The name of its file, which other programs can start.
std::filesystem::path program_file();

/// lib/hgemmsim beside its bin/, with the shim CUDA libraries and the module for MPI.
std::filesystem::path module_folder();

/// Empty if it is not set.
std::string_view environment_value(const char* name);

/// As 2026-01-31, in UTC.
std::string today();

}  // namespace hgemmsim
