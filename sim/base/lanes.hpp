#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace hgemmsim {

constexpr int kWarpSize = 32;

/// Bit i stands for lane i.
using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = 0xffffffff;

/// The byte address of each lane. Lanes outside the access's mask hold no meaningful value.
using LaneAddresses = std::array<std::uint64_t, kWarpSize>;

/// Calls `visit(index)` for each set bit, lowest first.
template <class Mask, class Visit>
void for_each_bit(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace hgemmsim
