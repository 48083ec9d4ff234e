#pragma once

#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// Adds A * B to C. The rows of A, B, C and any metadata follow each other from `rows`.
using Multiplier = void (*)(const Instruction& mma, const LaunchState& launch, Row* rows);
/// Throws Unsupported if the types do not go together.
Multiplier multiplier_of(Type factor, Type sum);

/// Emits an mma that is sparse, or whose A and B are not f16.
void decode_typed_mma(StepBuilder& b);

/// An m16n8 product on the fragments of mma.sync, whose A holds 32 bytes of each row. A wgmma and a
/// tcgen05.mma are made of these.
class TileProduct {
 public:
  struct Form {
    Type input = Type::f16, sum = Type::f32;
    Modifiers modifiers;            ///< As for an mma: mixed, saturate and sparse.
    const Row* metadata = nullptr;  ///< Of a sparse A, with its selector.
    U64 selector = 0;
  };

  TileProduct(const LaunchState& launch, const Form& form) : launch_(launch), form_(form) {}

  /// `a` points to four rows, and `b` to two, or four if A is sparse. `d` may be the rows of `c`.
  void multiply(const Row* a, const Row* b, const std::array<const Row*, 4>& c, MmaTarget d) const;

 private:
  const LaunchState& launch_;
  Form form_;
};

}  // namespace hgemmsim::functional
