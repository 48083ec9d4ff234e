#pragma once

#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/function.hpp"
#include "sim/frontend/ptx/lower/layout.hpp"
#include "sim/frontend/ptx/syntax/kernel.hpp"

namespace hgemmsim::ptx {

struct RefusedStatement {
  int line = 0;
  std::string name;
  std::string reason;
};

/// The result of lowering. `function` is valid only if `refused` is empty.
struct LoweredKernel {
  Function function;
  std::vector<RefusedStatement> refused;
  Operand frame;  ///< The frame pointer for build_stack(), if the kernel recurses.
};

LoweredKernel lower_kernel(const Kernel& kernel, const std::vector<Placement>& placements,
                           const IsaConfig& isa, bool keeps_branches);

}  // namespace hgemmsim::ptx
