#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/program.hpp"

namespace hgemmsim {

/// What a cubin says of a kernel, without decoding any instruction.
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

}  // namespace hgemmsim
