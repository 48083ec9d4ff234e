#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// Whether these compiler flags keep ptxas from fusing a multiply and an add into an FMA.
bool forbids_contraction(const std::vector<std::string>& flags);

/// Adds `.rn` to each floating-point add that has no rounding modifier, so that the PTX reader does
/// not fuse it. nvcc does this too, but not in inline assembly such as that of cuda_fp16.h.
std::string with_explicit_rounding(std::string_view ptx);

}  // namespace hgemmsim
