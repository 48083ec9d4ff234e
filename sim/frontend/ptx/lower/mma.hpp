#pragma once

#include "sim/frontend/ptx/lower/lowering.hpp"

// Lowering of matrix multiply-accumulate (D = A * B + C) on fragments. Each function returns D in
// new registers; `type` is that of C and D.
namespace hgemmsim::ptx {

/// The registers of A, B and C.
struct Fragments {
  Operands a, b, c;
  Type multiplicand = Type::f16;
  Modifiers modifiers = {};
};

struct ProductTypes {
  Type sum, multiplicand;
  Modifiers modifiers;
};

/// Consumes the types of D, A and B, which must be compatible, and .satfinite.
ProductTypes take_product_types(Suffixes& suffixes);
void take_whole_warp(Suffixes& suffixes);

/// One mma. An f64 takes two registers.
Operands emit_product(Builder& build, Type type, MatrixShape shape, const Fragments& in,
                      const Operands& sparsity = {});

/// The registers of a fragment, with each f64 as two words.
Operands read_fragment(Lowering& in, const Term& term, Type type, int words);
void write_fragment(Lowering& in, Type type, const Operands& words);

/// Whether the lanes of an m8n8k4 product hold A by columns and B by rows.
struct QuadLayout {
  bool a_column_major = false;
  bool b_row_major = false;
};

/// mma.m8n8k4 as the steps of Volta's tensor cores.
Operands multiply_in_steps(Builder& build, Type type, QuadLayout layout, const Fragments& in);

/// mma.m8n8k4 with shuffles and f32 arithmetic, in the order of ptxas's routine.
Operands multiply_with_shuffles(Builder& build, Type type, QuadLayout layout, const Fragments& in);

/// Pairs of f16 as f32 in the same lane, and back.
Operands widen_pairs(Builder& build, const Operands& pairs);
Operands round_pairs(Builder& build, const Operands& values);

/// Shuffles the four f16 pairs of an m8n8k4 accumulator from the f16 layout to the f32 layout, or
/// back.
Operands exchange_accumulator_layout(Builder& build, const Operands& pairs);

}  // namespace hgemmsim::ptx
