#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/program.hpp"

namespace hgemmsim {

/// A kernel's metadata in a cubin, read without decoding any instruction.
struct CubinKernel {
  std::string name;
  std::uint32_t registers = 0;
  std::vector<Parameter> parameters;
  /// SHA-256 of its machine code and the module's constants. Line information and paths are in
  /// other sections, so it is the same wherever the source was compiled.
  std::string code_hash;
};

/// Throws InputError, naming `file`, if these bytes are not a cubin.
std::vector<CubinKernel> read_cubin(std::string_view cubin, const std::string& file);

/// Whether a ptxas older than that of CUDA 12.8 made this cubin.
bool predates_cuda_12_8(std::string_view cubin);

}  // namespace hgemmsim
