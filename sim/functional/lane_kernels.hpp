#pragma once

#include <array>
#include <cstdint>

#include "sim/functional/step.hpp"
#include "sim/functional/tensor_arithmetic.hpp"

namespace hgemmsim::functional {

enum class LaneOp : std::uint8_t {
#define HGEMMSIM_LANE_OP(result, name, parameters, meaning) name,
#include "sim/functional/lane_ops.def"
#undef HGEMMSIM_LANE_OP
  none
};

/// The loops over lanes, compiled for one of the host's instruction sets.
struct LaneKernels {
  std::array<StepFunction, static_cast<int>(LaneOp::none)> operations;
  /// Transposes an 8x8 matrix of halves, of which lane 4r + i holds (r, 2i) and (r, 2i + 1).
  StepFunction transpose;

  /// The addresses of the enabled lanes, and 0 for the rest. `rows` names the low and the high
  /// words of the base, then those of the index.
  void (*form_addresses)(const Frame& frame, const Slot* rows, const Address& address,
                         LaneAddresses& addresses);
  /// The lanes whose address lies in [first, last] and is a multiple of `alignment`.
  LaneMask (*lanes_within)(const LaneAddresses& addresses, U64 first, U64 last, U64 alignment);

  /// The vector form of tensor_mma. It returns false, having done nothing, if a factor is infinite
  /// or a NaN, or if the arithmetic's sums do not fit 32 bits.
  bool (*try_mma)(const MmaOperands& operands, const TensorArithmetic& arithmetic, MmaResult& d);
};

/// Those for the best instruction set that this host has.
const LaneKernels& lane_kernels();

}  // namespace hgemmsim::functional
