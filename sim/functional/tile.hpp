#pragma once

#include <algorithm>
#include <span>

#include "sim/functional/step.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::functional {

/// The box that a TMA copy moves, at given coordinates of a tensor. It consists of rows along
/// dimension 0, which are consecutive in shared memory.
class Tile {
 public:
  Tile(const TensorMap& map, std::span<const S32> corner);

  U32 rows() const { return rows_; }
  U32 row_bytes() const { return row_bytes_; }
  /// The row pitch in shared memory. A swizzled row takes the swizzle's whole span.
  U32 row_pitch() const { return std::max<U32>(row_bytes_, swizzle_); }
  /// The byte range [first_inside, end_inside) of a row that is in bounds, if any of it is.
  U32 first_inside() const { return first_inside_; }
  U32 end_inside() const { return first_inside_ + footprint_.row_bytes; }

  /// The copy's trace record: the rows that are in bounds, and the size of the whole box.
  const BulkCopy& footprint() const { return footprint_; }
  /// The extent in global memory, from the first byte in bounds to the last.
  U64 span_bytes() const;

  /// Calls `visit(row, offset)` for each row, with the distance in global memory from the first
  /// byte in bounds to the row's first such byte, or kOutside.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (U32 row = 0; row < rows_; ++row) visit(row, row_offset(row));
  }
  static constexpr U64 kOutside = ~U64{0};

 private:
  U64 row_offset(U32 row) const;

  int rank_;
  U32 swizzle_;
  U32 rows_ = 1, row_bytes_ = 0, first_inside_ = 0;
  /// For each outer dimension, the box's rows and the first that is in bounds.
  std::array<U32, kMaxTensorRank - 1> counts_{}, skipped_{};
  BulkCopy footprint_;
};

}  // namespace hgemmsim::functional
