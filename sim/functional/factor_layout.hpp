#pragma once

#include <algorithm>
#include <utility>

#include "sim/functional/global_memory.hpp"
#include "sim/isa/tcgen05.hpp"
#include "sim/isa/tensor_map.hpp"

namespace hgemmsim::functional {

constexpr int kCoreRows = 8;

/// The part of a matrix in shared memory that an instruction reads.
struct FactorShape {
  U32 first_line = 0,
      lines = 0;  ///< A line is a row of A or a column of B. Both are multiples of 8.
  bool transposed = false;
  U32 element_bytes = 2;
  U32 line_bytes = kProductDepthBytes;

  bool operator==(const FactorShape&) const = default;
};

/// The shared-memory layout of the A or B operand (a factor) of a wgmma or a tcgen05.mma, decoded
/// from its matrix descriptor. An operand is made of core matrices: eight rows of 16 bytes, which
/// run along K or, if it is transposed, along M or N. A group is the core matrices that follow each
/// other along K.
class FactorLayout {
 public:
  FactorLayout(U64 descriptor, const FactorShape& shape)
      : start_(field(descriptor)),
        leading_(field(descriptor >> 16)),
        stride_(field(descriptor >> 32)),
        pattern_start_((descriptor >> 49 & 7) << 7),
        span_(std::array<U32, 4>{0, 128, 64, 32}[descriptor >> 62]),
        group_lines_(shape.transposed ? kGranuleBytes / shape.element_bytes : kCoreRows),
        first_group_(shape.first_line / group_lines_),
        groups_(divide_up(shape.lines, group_lines_)),
        depth_(shape.transposed ? shape.line_bytes / shape.element_bytes / kCoreRows
                                : shape.line_bytes / kGranuleBytes),
        transposed_(shape.transposed) {}

  U32 group_lines() const { return group_lines_; }
  /// The line, counted from the first, of one byte in a row of a core matrix.
  U32 line_of(U32 group, U32 row, U32 byte) const {
    return group * group_lines_ + (transposed_ ? byte * group_lines_ / kGranuleBytes : row);
  }
  bool transposed() const { return transposed_; }

  /// The start address of a core matrix, before swizzling. `depth` counts core matrices along K.
  U32 core_start(U32 group, U32 depth) const {
    return start_ + core_offset(first_group_ + group, depth);
  }
  /// The shared address of one row of the core matrix with this start.
  U32 row_address(U32 start, U32 row) const {
    const U32 unswizzled = start + row * row_pitch();
    return (swizzled(unswizzled - pattern_start_, span_) + pattern_start_) & kAddressMask;
  }

  /// The shared address of element k of a line, counted from the first line.
  U32 element_address(U32 line, U32 k, U32 element_bytes) const {
    const U32 row = transposed_ ? k % kCoreRows : line % kCoreRows;
    const U32 depth = transposed_ ? k / kCoreRows : k * element_bytes / kGranuleBytes;
    return row_address(core_start(line / group_lines_, depth), row) +
           (transposed_ ? line : k) * element_bytes % kGranuleBytes;
  }

  /// Calls `visit(group, row, address)` for every row of every core matrix.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (U32 group = 0; group < groups_; ++group) {
      for (U32 i = 0; i < depth_ * kCoreRows; ++i)
        visit(group, i % kCoreRows, row_address(core_start(group, i / kCoreRows), i % kCoreRows));
    }
  }

  /// A half-open address range that contains every row.
  std::pair<U32, U32> bounds() const {
    U32 first = kAddressMask;
    U32 last = 0;
    // Offsets that rise with the group have their extremes in the first group and the last.
    const U32 step = span_ == 0 || !transposed_ ? std::max(groups_, 2U) - 1 : 1;
    for (U32 group = first_group_; group < first_group_ + groups_; group += step) {
      first = std::min(first, start_ + core_offset(group, 0));
      last =
          std::max(last, start_ + core_offset(group, depth_ - 1) + (kCoreRows - 1) * row_pitch());
    }
    if (last > kAddressMask) return {0, kAddressMask + 1};
    // A swizzle moves a row's 16 bytes only within its span.
    return {first & ~(row_pitch() - 1), (last | (row_pitch() - 1)) + 1};
  }

  bool operator==(const FactorLayout&) const = default;

 private:
  static constexpr U32 kAddressMask = 0x3ffff;

  static U32 field(U64 bits) { return (bits & 0x3fff) << 4; }
  U32 row_pitch() const { return std::max<U32>(span_, kGranuleBytes); }

  U32 core_offset(U32 group, U32 depth) const {
    if (span_ == 0) return group * stride_ + depth * leading_;
    // The rows of 16 bytes fill a swizzle's span, and then continue after the leading offset.
    const U32 along = (transposed_ ? group : depth) * kGranuleBytes;
    return (along >> std::countr_zero(span_)) * leading_ + (along & (span_ - 1)) +
           (transposed_ ? depth : group) * stride_;
  }

  U32 start_, leading_, stride_, pattern_start_, span_;
  U32 group_lines_, first_group_, groups_, depth_;
  bool transposed_;
};

}  // namespace hgemmsim::functional
