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
  std::vector<std::uint64_t> first;  ///< Its coordinates.
  double first_simulated = 0, first_measured = 0;
  /// Steps between neighbouring values of the type. Zeros of either sign are no step apart.
  std::uint64_t largest_ulps = 0;
};

/// None if they are the same. Both must have the buffer's size.
std::optional<BitDifference> find_bit_difference(const BufferSpec& buffer,
                                                 std::span<const std::byte> simulated,
                                                 std::span<const std::byte> measured);

}  // namespace hgemmsim
