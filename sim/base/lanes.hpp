#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace hgemmsim {

/// The lanes of NVIDIA's warp, on which execution and traces operate at a time. With another
/// `sm.warp_size`, a warp of 16 lanes leaves the upper ones off, and a warp of 64 has two halves.
constexpr int kWarpSize = 32;
constexpr int kMaxWarpSize = 64;

/// Bit i stands for lane i of a whole warp of any size.
using WarpMask = std::uint64_t;

/// The mask of the first `count` lanes, up to all 64.
constexpr WarpMask first_lanes(std::uint64_t count) {
  return count >= kMaxWarpSize ? ~WarpMask{0} : (WarpMask{1} << count) - 1;
}

/// Bit i stands for lane i.
using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = 0xffffffff;

/// The byte address of each lane. Lanes outside the access's mask hold no meaningful value.
using LaneAddresses = std::array<std::uint64_t, kWarpSize>;

/// The same for a whole warp: 32 addresses, or 64.
using WarpAddresses = std::span<const std::uint64_t>;

/// Calls `visit(index)` for each set bit, lowest first.
template <class Mask, class Visit>
void for_each_bit(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace hgemmsim
