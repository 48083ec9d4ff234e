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

/// The functions that loop over a warp's lanes, compiled for one host SIMD instruction set.
struct LaneKernels {
  std::array<StepFunction, static_cast<int>(LaneOp::none)> operations;
  /// Transposes an 8x8 matrix of halves, of which lane 4r + i holds (r, 2i) and (r, 2i + 1).
  StepFunction transpose;
  void (*fill_row)(Row& row, U32 value);

  /// Computes the effective addresses of the enabled lanes, and 0 for the rest. `rows` names the
  /// low and the high words of the base, then those of the index.
  void (*form_addresses)(const Frame& frame, const Slot* rows, const Address& address,
                         LaneAddresses& addresses);
  /// The lanes whose address lies in [first, last] and is a multiple of `alignment`.
  LaneMask (*lanes_within)(const LaneAddresses& addresses, U64 first, U64 last, U64 alignment);

  /// The vectorised tensor_mma. Returns false, having done nothing, if an element of A or B is
  /// infinite or a NaN, or if the arithmetic's sums do not fit 32 bits. An m16n8 product reads all
  /// its operands before it writes `d`.
  bool (*try_mma)(const MmaOperands& operands, const TensorArithmetic& arithmetic, MmaTarget d);
  /// The vectorised form of a dense mma of 8-bit floats with f32 sums, on the rows of a Multiplier.
  /// Returns false, having done nothing, for other forms and for extreme values.
  bool (*try_float8_mma)(const Instruction& mma, const TensorArithmetic& arithmetic, Row* rows);
};

/// The lane kernels for the best SIMD instruction set that this host supports.
const LaneKernels& lane_kernels();

}  // namespace hgemmsim::functional
