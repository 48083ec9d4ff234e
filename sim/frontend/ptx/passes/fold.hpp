#pragma once

#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {

/// Rewrites a computation in a simpler form if its operands allow one: often as a copy. An
/// immediate of a commutative operation goes second.
void fold(Node& node, const Values& values);

}  // namespace hgemmsim::ptx
