#pragma once

#include <span>

#include "sim/functional/block_state.hpp"
#include "sim/functional/factor_layout.hpp"

namespace hgemmsim::functional {

/// Reads the A or B operand of an asynchronous product from a block's shared memory, in the
/// fragments of mma.sync.
class SharedFactor {
 public:
  SharedFactor(const Frame& frame, const FactorLayout& layout, int rank)
      : frame_(frame), layout_(layout), rank_(rank), memory_(frame.block->shared_of(rank)) {}

  /// The fragment for the eight lines from 8 * `eighth`, and the 16 bytes of K from 16 * `part`.
  /// Lanes 4i to 4i + 3 hold line i.
  Row fragment(U32 eighth, U32 part) const;

 private:
  Row core_matrix(U32 group, U32 depth) const;
  const std::byte* row_at(U32 address) const;

  const Frame& frame_;
  FactorLayout layout_;
  int rank_;
  std::span<const std::byte> memory_;
};

/// The layout of an operand of tcgen05. Throws LaneFault if its descriptor has a mode that the
/// descriptors of wgmma lack.
FactorLayout tcgen05_layout(U64 descriptor, const FactorShape& shape, int lane);

/// Flips the sign of each element of this type.
void negate_fragment(Row& fragment, Type type);

}  // namespace hgemmsim::functional
