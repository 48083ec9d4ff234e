#pragma once

#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {

/// Constant folding and algebraic simplification of one node, which often becomes a copy. An
/// immediate of a commutative operation is moved to second position.
void fold(Node& node, const Values& values);

}  // namespace hgemmsim::ptx
