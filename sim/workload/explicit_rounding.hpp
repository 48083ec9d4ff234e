#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// Whether these compiler flags keep ptxas from joining a product and a sum.
bool forbids_contraction(const std::vector<std::string>& flags);

/// The PTX with `.rn` on each floating-point sum that names no rounding, which says the same to the
/// PTX reader. nvcc adds it itself, but not to inline assembly such as that of cuda_fp16.h.
std::string with_explicit_rounding(std::string_view ptx);

}  // namespace hgemmsim
