#pragma once

#include <algorithm>
#include <utility>

#include "sim/functional/global_memory.hpp"
#include "sim/isa/tensor_map.hpp"

namespace hgemmsim::functional {

constexpr int kCoreRows = 8;

/// The shared-memory layout of a wgmma's A or B operand (a factor), decoded from its matrix
/// descriptor. An operand is made of core matrices: eight rows of 16 bytes, which run along K or,
/// if it is transposed, along M or N. A group is the two core matrices for eight values of M or N.
class FactorLayout {
 public:
  FactorLayout(U64 descriptor, bool transposed, U32 first_group, U32 groups)
      : start_(field(descriptor)),
        leading_(field(descriptor >> 16)),
        stride_(field(descriptor >> 32)),
        pattern_start_((descriptor >> 49 & 7) << 7),
        span_(std::array<U32, 4>{0, 128, 64, 32}[descriptor >> 62]),
        first_group_(first_group),
        groups_(groups),
        transposed_(transposed) {}

  bool transposed() const { return transposed_; }

  /// The start address of a core matrix, before swizzling. `half` selects the half of K.
  U32 core_start(U32 group, U32 half) const {
    return start_ + core_offset(first_group_ + group, half);
  }
  /// The shared address of one row of the core matrix with this start.
  U32 row_address(U32 start, U32 row) const {
    const U32 unswizzled = start + row * row_pitch();
    return (swizzled(unswizzled - pattern_start_, span_) + pattern_start_) & kAddressMask;
  }

  /// Calls `visit(group, row, address)` for every row of every core matrix.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (U32 group = 0; group < groups_; ++group) {
      for (U32 i = 0; i < 2 * kCoreRows; ++i)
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
      last = std::max(last, start_ + core_offset(group, 1) + (kCoreRows - 1) * row_pitch());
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

  U32 core_offset(U32 group, U32 half) const {
    if (span_ == 0) return group * stride_ + half * leading_;
    if (!transposed_) return group * stride_ + half * kGranuleBytes;
    const U32 along = group * kGranuleBytes;
    return (along >> std::countr_zero(span_)) * leading_ + (along & (span_ - 1)) + half * stride_;
  }

  U32 start_, leading_, stride_, pattern_start_, span_;
  U32 first_group_, groups_;
  bool transposed_;
};

}  // namespace hgemmsim::functional
