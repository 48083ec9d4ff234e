#pragma once

#include <cstdint>

#include "sim/frontend/ptx/lower/mma.hpp"

// PTX leaves open which lane holds which element of a wmma fragment. There are two layouts here:
// the 8 x 8 tiles of mma.m16n8 and ldmatrix, and the octets of Volta's m8n8k4.
namespace hgemmsim::ptx {

struct WmmaShape {
  int m = 0, n = 0, k = 16;
};

enum class Matrix : std::uint8_t { a, b, accumulator };

/// A fragment's matrix in memory.
struct StoredMatrix {
  Matrix matrix = Matrix::a;
  WmmaShape shape;
  Type type = Type::f16;
  bool row_major = true;
  Address address;
  Operand stride;  ///< The leading dimension, in elements.
};

/// Emits accesses to a matrix in memory, each at a constant distance from a per-lane base address.
/// A line is a row of a row-major matrix and a column of a column-major one.
class LaneAccess {
 public:
  LaneAccess(Builder& build, const StoredMatrix& stored, const Operand& line, const Operand& along);

  /// An access `lines` further on, and `elements` further along the line.
  Node& emit(Opcode opcode, int lines, int elements, int bytes);
  /// A load into, or a store from, `count` of `registers`, starting at `first`.
  void transfer(Opcode opcode, int lines, int elements, const Operands& registers, int first,
                int count);

 private:
  Builder& build_;
  const StoredMatrix& stored_;
  Operand base_;
};

/// One generation's mapping of wmma fragments to lanes and registers. Functions that return
/// registers make new ones. Only accumulators are stored.
class FragmentLayout {
 public:
  virtual ~FragmentLayout() = default;

  /// A and B of f16 may have fewer registers than PTX's eight, which then repeat them.
  virtual Operands load(Builder& build, const StoredMatrix& stored) const = 0;
  virtual void store(Builder& build, const StoredMatrix& stored,
                     const Operands& registers) const = 0;
  virtual Operands multiply(Builder& build, WmmaShape shape, Type type, QuadLayout layout,
                            const Fragments& in) const = 0;
  /// Converts an accumulator between f16 and f32.
  virtual Operands convert(Builder& build, Type to, const Operands& registers) const = 0;
};

/// `k` is the K of the target's mma.m16n8 on 16-bit inputs.
const FragmentLayout& tile_layout(int k);
const FragmentLayout& octet_layout();

/// The 32-bit registers per lane of an accumulator. An f64 one has a quarter of the elements.
constexpr int accumulator_registers(Type type) {
  return type == Type::f16 || type == Type::f64 ? 4 : 8;
}

}  // namespace hgemmsim::ptx
