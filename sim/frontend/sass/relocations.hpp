#pragma once

#include <cstdint>
#include <string_view>

#include "sim/frontend/sass/code_section.hpp"

namespace hgemmsim::sass {

/// Early releases of CUDA 12 leave addresses in instructions for the loader to fill in, as in `MOV
/// R4, 32@lo(table)`; later ones load them from a constant bank. This resolves the relocations that
/// name a device variable, a label in the kernel or a SystemRoutine. Any other stays, so that its
/// instruction is refused.
void apply_relocations(const Listing& listing, std::string_view kernel, std::uint64_t variable_base,
                       CodeSection& code);

}  // namespace hgemmsim::sass
