#include "validate/bit_difference.hpp"

#include <algorithm>
#include <cstring>

namespace hgemmsim {
namespace {

/// A number that rises by one from each value of the type to the next.
std::int64_t value_rank(ElementType type, const std::byte* data, std::uint64_t index) {
  const ElementTraits& traits = element_traits(type);
  if (traits.precision == 0) return static_cast<std::int64_t>(decode_element(type, data, index));
  std::uint64_t bits = 0;
  std::memcpy(&bits, data + index * traits.bytes, traits.bytes);
  const std::uint64_t sign = std::uint64_t{1} << (8 * traits.bytes - 1);
  const auto magnitude = static_cast<std::int64_t>(bits & ~sign);
  return (bits & sign) != 0 ? -magnitude : magnitude;
}

std::vector<std::uint64_t> coordinates_of(std::uint64_t index, std::vector<std::uint64_t> shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::uint64_t extent = shape[axis];
    shape[axis] = index % extent;
    index /= extent;
  }
  return shape;
}

}  // namespace

std::optional<BitDifference> find_bit_difference(const BufferSpec& buffer,
                                                 std::span<const std::byte> simulated,
                                                 std::span<const std::byte> measured) {
  const int bytes = element_traits(buffer.type).bytes;
  BitDifference difference{.elements = buffer.elements()};
  for (std::uint64_t i = 0; i < difference.elements; ++i) {
    if (std::memcmp(&simulated[i * bytes], &measured[i * bytes], bytes) == 0) continue;
    if (difference.differing++ == 0) {
      difference.first = coordinates_of(i, buffer.shape);
      difference.first_simulated = decode_element(buffer.type, simulated.data(), i);
      difference.first_measured = decode_element(buffer.type, measured.data(), i);
    }
    const auto [low, high] = std::minmax({value_rank(buffer.type, simulated.data(), i),
                                          value_rank(buffer.type, measured.data(), i)});
    difference.largest_ulps =
        std::max(difference.largest_ulps, static_cast<std::uint64_t>(high) - low);
  }
  return difference.differing == 0 ? std::nullopt : std::optional(difference);
}

}  // namespace hgemmsim
