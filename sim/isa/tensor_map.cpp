#include "sim/isa/tensor_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

using MapWords = std::array<std::uint32_t, kTensorMapBytes / 4>;

/// In the order of their codes.
constexpr std::array kMapTypes = {Type::u8,  Type::u16, Type::u32, Type::s32,  Type::u64, Type::s64,
                                  Type::f16, Type::f32, Type::f64, Type::bf16, Type::tf32};
constexpr std::array kSwizzleSpans = {0, 32, 64, 128};

/// Some bits of the 128 bytes.
struct MapField {
  int word, shift, bits;

  std::uint64_t get(const MapWords& words) const { return words[word] >> shift & mask(); }
  void put(MapWords& words, std::uint64_t value) const { words[word] |= (value & mask()) << shift; }
  std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }
};

// Ranks, extents and element strides are stored less one, and strides in units of 16 bytes.
constexpr MapField kAddressLow{0, 0, 32}, kAddressHigh{1, 0, 32};
constexpr MapField kRankField{2, 4, 3}, kTypeField{2, 7, 4}, kSwizzleField{2, 13, 2};
constexpr MapField kFillField{2, 15, 1};
constexpr MapField stride_low(int dim) { return {2 + dim, 0, 32}; }
constexpr MapField stride_high(int dim) { return {7, 4 * (dim - 1), 4}; }
constexpr MapField extent_field(int dim) { return {8 + dim, 0, 32}; }
constexpr MapField step_field(int dim) { return {13, 3 * dim, 3}; }
constexpr MapField box_field(int dim) {
  return dim == 0 ? MapField{13, 24, 8} : MapField{14, 8 * (dim - 1), 8};
}

std::string dimension_fault(const TensorMap& map, int dim) {
  const auto outside = [](std::uint64_t value, std::uint64_t most) { return value - 1 >= most; };
  if (outside(map.dims[dim], std::uint64_t{1} << 32))
    return fmt::format("a dimension has 1 to 2^32 elements, not {}", map.dims[dim]);
  if (outside(map.box[dim], 256))
    return fmt::format("a side of the box has 1 to 256 elements, not {}", map.box[dim]);
  if (outside(map.element_strides[dim], 8))
    return fmt::format("an element stride is 1 to 8, not {}", map.element_strides[dim]);
  if (dim > 0 && (map.strides[dim] % 16 != 0 || map.strides[dim] >> 40 != 0))
    return fmt::format("a stride is a multiple of 16 bytes below 2^40, not {}", map.strides[dim]);
  return "";
}

}  // namespace

std::string tensor_map_fault(const TensorMap& map) {
  if (map.rank < 1 || map.rank > kMostTensorRank)
    return fmt::format("a tensor has 1 to {} dimensions, not {}", kMostTensorRank, map.rank);
  if (std::ranges::count(kMapTypes, map.type) == 0) return "a tensor cannot have this type";
  if (map.address % 16 != 0) return "a tensor starts at a multiple of 16 bytes";
  if (std::ranges::count(kSwizzleSpans, map.swizzle) == 0)
    return fmt::format("a swizzle spans 32, 64 or 128 bytes, not {}", map.swizzle);
  if (map.fill_nan && !is_float(map.type)) return "only floating-point elements can be NaN";
  for (int dim = 0; dim < map.rank; ++dim) {
    if (std::string fault = dimension_fault(map, dim); !fault.empty()) return fault;
  }
  const int row = static_cast<int>(map.box[0]) * type_bytes(map.type);
  if (row % 16 != 0) return fmt::format("a row of the box is a multiple of 16 bytes, not {}", row);
  if (map.swizzle != 0 && row > map.swizzle)
    return fmt::format("a row of the box has {} bytes, over the swizzle's {}", row, map.swizzle);
  return "";
}

TensorMapBytes encode_tensor_map(const TensorMap& map) {
  MapWords words{};
  kAddressLow.put(words, map.address);
  kAddressHigh.put(words, map.address >> 32);
  kRankField.put(words, map.rank - 1);
  kTypeField.put(words, std::ranges::find(kMapTypes, map.type) - kMapTypes.begin());
  kSwizzleField.put(words, std::ranges::find(kSwizzleSpans, map.swizzle) - kSwizzleSpans.begin());
  kFillField.put(words, map.fill_nan ? 1 : 0);
  for (int dim = 0; dim < map.rank; ++dim) {
    extent_field(dim).put(words, map.dims[dim] - 1);
    box_field(dim).put(words, map.box[dim] - 1);
    step_field(dim).put(words, map.element_strides[dim] - 1);
    if (dim == 0) continue;
    stride_low(dim).put(words, map.strides[dim] >> 4);
    stride_high(dim).put(words, map.strides[dim] >> 36);
  }
  return std::bit_cast<TensorMapBytes>(words);
}

std::optional<TensorMap> decode_tensor_map(const TensorMapBytes& bytes) {
  const auto words = std::bit_cast<MapWords>(bytes);
  if (kTypeField.get(words) >= kMapTypes.size()) return std::nullopt;
  TensorMap map{.address = kAddressHigh.get(words) << 32 | kAddressLow.get(words),
                .type = kMapTypes[kTypeField.get(words)],
                .rank = static_cast<int>(kRankField.get(words)) + 1,
                .swizzle = kSwizzleSpans[kSwizzleField.get(words)],
                .fill_nan = kFillField.get(words) != 0};
  for (int dim = 0; dim < std::min(map.rank, kMostTensorRank); ++dim) {
    map.dims[dim] = extent_field(dim).get(words) + 1;
    map.box[dim] = box_field(dim).get(words) + 1;
    map.element_strides[dim] = step_field(dim).get(words) + 1;
    if (dim > 0)
      map.strides[dim] = stride_high(dim).get(words) << 36 | stride_low(dim).get(words) << 4;
  }
  return tensor_map_fault(map).empty() ? std::optional(map) : std::nullopt;
}

}  // namespace hgemmsim
