#pragma once

#include <algorithm>

#include "sim/functional/step.hpp"
#include "sim/isa/types.hpp"

// Which lane of a warp holds which element of the matrices of an mma.sync or a wgmma.
namespace hgemmsim::functional {

/// A lane, and an element's index among those that the lane holds: `index` 2 of A is PTX's a2.
struct FragmentPlace {
  int lane = 0, index = 0;
};

/// The place of element k of a row of A or a column of B. `lines` is the number of those rows or
/// columns, and `bits` the width of an element.
constexpr FragmentPlace factor_place(int bits, int lines, int line, int k) {
  const int together = std::max(32 / bits, 1);
  const int run = k / together;
  return {line % 8 * 4 + run % 4, (run / 4 * (lines / 8) + line / 8) * together + k % together};
}

/// The place of an element of C or D, in a product of `rows` rows.
constexpr FragmentPlace accumulator_place(int rows, int row, int column) {
  return {row % 8 * 4 + column % 8 / 2, (column / 8 * (rows / 8) + row / 8) * 2 + column % 2};
}

/// The bits of an element of a fragment, whose registers start at `fragment`.
template <class Registers>
U64 element_at(const Registers* fragment, int bits, FragmentPlace place) {
  const auto word = [&](int index) -> U64 { return fragment[index][place.lane]; };
  if (bits == 64) return word(2 * place.index) | word(2 * place.index + 1) << 32;
  return word(place.index * bits / 32) >> place.index * bits % 32 & ((U64{1} << bits) - 1);
}

/// The column, in the dense matrix, of stored element `k` of a row of a sparse A.
inline int sparse_position(const Instruction& mma, const std::array<U32, kWarpSize>& metadata,
                           int selector, int row, int k) {
  const int bits = type_bits(mma.source_type);
  // Each index has two bits, and counts halves unless the elements are bytes.
  const int index = bits == 32 ? 2 * k : k;
  const int holders = mma.shape.k * std::max(bits, 16) / 256;
  const int first_holder = row % 8 * 4 + holders * selector;
  const U32 indices = bits == 8
                          ? metadata[first_holder + index / 16 * 2 + row / 8] >> index % 16 * 2
                          : metadata[first_holder + index / 8] >> (row / 8 * 8 + index % 8) * 2;
  const int position = index / 2 * 4 + static_cast<int>(indices & 3);
  return bits == 32 ? position / 2 : position;
}

/// Volta's m8n8k4 is four separate products, each spread over an octet: lanes 4i .. 4i + 3 and the
/// four that lie 16 higher.
namespace octet {

constexpr int place(int lane) { return (lane & 3) + (lane >> 4) * 4; }
constexpr int lane_at(int lane, int place) { return (lane & 12) + (place & 3) + (place >> 2) * 16; }

/// The row and the column of value `v` of a lane's accumulator.
constexpr int row(int lane, int v, bool f32) {
  return f32 ? (place(lane) & 5) + (v & 2) : place(lane);
}
constexpr int column(int lane, int v, bool f32) { return f32 ? (place(lane) & 2) + (v & 5) : v; }

/// The place of element k of a row of A or a column of B, in the octet of `lane`. `across` says
/// that a lane holds one value of k for four lines.
constexpr FragmentPlace factor_place(bool across, int lane, int line, int k) {
  return across ? FragmentPlace{lane_at(lane, (line & 4) + k), line & 3}
                : FragmentPlace{lane_at(lane, line), k};
}

}  // namespace octet
}  // namespace hgemmsim::functional
