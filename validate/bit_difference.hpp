#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// How two versions of a buffer differ.
struct BitDifference {
  std::uint64_t differing = 0, elements = 0;
  std::vector<std::uint64_t> first;  ///< Coordinates of the first differing element.
  double first_simulated = 0, first_measured = 0;
  /// The largest difference, in units in the last place. +0 and -0 are 0 apart.
  std::uint64_t largest_ulps = 0;
};

/// Compares two versions of a buffer, each of its full size. None if they are identical.
std::optional<BitDifference> find_bit_difference(const BufferSpec& buffer,
                                                 std::span<const std::byte> simulated,
                                                 std::span<const std::byte> measured);

}  // namespace hgemmsim
