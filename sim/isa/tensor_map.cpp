#include "sim/isa/tensor_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/isa/tensor_map_fields.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

namespace field = tensor_map_field;

/// In the order of their codes. The code field::kF32FtzCode flushes subnormal numbers.
constexpr std::array kMapTypes = {Type::u8,  Type::u16, Type::u32, Type::s32, Type::u64, Type::s64,
                                  Type::f16, Type::f32, Type::f32, Type::f64, Type::bf16};
constexpr std::array kSwizzleSpans = {0, 32, 64, 128};
constexpr int kInterleaveUnit = 16;

struct MapWords {
  std::array<std::uint32_t, kTensorMapBytes / 4> words{};

  std::uint64_t get(field::Field at) const { return (words[at.word] & at.mask()) >> at.shift; }
  void put(field::Field at, std::uint64_t value) {
    words[at.word] |= static_cast<std::uint32_t>(value << at.shift) & at.mask();
  }
};

std::uint64_t type_code(const TensorMap& map) {
  if (map.type == Type::f32 || map.type == Type::tf32)
    return map.flush_to_zero ? field::kF32FtzCode : field::kF32Code;
  return std::ranges::find(kMapTypes, map.type) - kMapTypes.begin();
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

std::string interleave_fault(const TensorMap& map) {
  constexpr int kWideInterleave = 32;
  if (map.interleave > kWideInterleave) return "an interleave is 16 or 32 bytes";
  if (map.interleave != 0 && map.rank < 3) return "an interleaved tensor has 3 to 5 dimensions";
  const auto misaligned = [](std::uint64_t bytes) { return bytes % kWideInterleave != 0; };
  if (map.interleave == kWideInterleave &&
      (misaligned(map.address) || std::ranges::any_of(map.strides, misaligned)))
    return "with an interleave of 32 bytes, the address and the strides are multiples of 32";
  return "";
}

}  // namespace

std::size_t element_index(const TensorMap& map) {
  const auto matches = [&](const TensorElement& element) {
    return element.type == map.type && element.flush_to_zero == map.flush_to_zero;
  };
  return std::ranges::find_if(kTensorElements, matches) - kTensorElements.begin();
}

std::string tensor_map_fault(const TensorMap& map) {
  if (map.rank < 1 || map.rank > kMaxTensorRank)
    return fmt::format("a tensor has 1 to {} dimensions, not {}", kMaxTensorRank, map.rank);
  if (element_index(map) == kTensorElements.size()) return "a tensor cannot have this type";
  if (map.address % 16 != 0) return "a tensor starts at a multiple of 16 bytes";
  if (map.address >> 57 != 0) return "a tensor starts at an address below 2^57";
  if (std::ranges::count(kSwizzleSpans, map.swizzle) == 0)
    return fmt::format("a swizzle spans 32, 64 or 128 bytes, not {}", map.swizzle);
  if (map.fill_nan && !is_float(map.type)) return "only floating-point elements can be NaN";
  for (int dim = 0; dim < map.rank; ++dim) {
    if (std::string fault = dimension_fault(map, dim); !fault.empty()) return fault;
  }
  const int row = static_cast<int>(map.box[0]) * type_bytes(map.type);
  if (row % 16 != 0) return fmt::format("a row of the box is a multiple of 16 bytes, not {}", row);
  if (map.interleave == 0 && map.swizzle != 0 && row > map.swizzle)
    return fmt::format("a row of the box has {} bytes, over the swizzle's {}", row, map.swizzle);
  return interleave_fault(map);
}

std::string box_size_fault(const TensorMap& map, std::uint64_t shared_bytes) {
  // The driver rounds each side down, and counts the element stride of dimension 0 too.
  std::uint64_t bytes = type_bytes(map.type);
  for (int dim = 0; dim < map.rank; ++dim) bytes *= map.box[dim] / map.element_strides[dim];
  if (bytes <= shared_bytes) return "";
  return fmt::format("the box has {} bytes, but an SM has {} bytes of shared memory", bytes,
                     shared_bytes);
}

TensorMapBytes encode_tensor_map(const TensorMap& map) {
  MapWords words;
  words.put(field::kAddressLow, map.address);
  words.put(field::kAddressHigh, map.address >> 32);
  words.put(field::kRank, map.rank - 1);
  words.put(field::kType, type_code(map));
  words.put(field::kRoundToTf32, map.type == Type::tf32 ? 1 : 0);
  words.put(field::kInterleave, map.interleave / kInterleaveUnit);
  words.put(field::kSwizzle, std::ranges::find(kSwizzleSpans, map.swizzle) - kSwizzleSpans.begin());
  words.put(field::kFill, map.fill_nan ? 1 : 0);
  for (int dim = 0; dim < map.rank; ++dim) {
    words.put(field::extent(dim), map.dims[dim] - 1);
    words.put(field::box(dim), map.box[dim] - 1);
    words.put(field::element_stride(dim), map.element_strides[dim] - 1);
    if (dim == 0) continue;
    words.put(field::stride_low(dim), map.strides[dim] >> 4);
    words.put(field::stride_high(dim), map.strides[dim] >> 36);
  }
  return std::bit_cast<TensorMapBytes>(words);
}

TensorMap read_tensor_map_fields(const TensorMapBytes& bytes) {
  const auto words = std::bit_cast<MapWords>(bytes);
  const std::uint64_t code = words.get(field::kType);
  TensorMap map{.address = words.get(field::kAddressHigh) << 32 | words.get(field::kAddressLow),
                .type = code < kMapTypes.size() ? kMapTypes[code] : Type::none,
                .rank = static_cast<int>(words.get(field::kRank)) + 1,
                .swizzle = kSwizzleSpans[words.get(field::kSwizzle)],
                .fill_nan = words.get(field::kFill) != 0,
                .flush_to_zero = code == field::kF32FtzCode,
                .interleave = static_cast<int>(words.get(field::kInterleave)) * kInterleaveUnit};
  if (map.type == Type::f32 && words.get(field::kRoundToTf32) != 0) map.type = Type::tf32;
  for (int dim = 0; dim < std::min(map.rank, kMaxTensorRank); ++dim) {
    map.dims[dim] = words.get(field::extent(dim)) + 1;
    map.box[dim] = words.get(field::box(dim)) + 1;
    map.element_strides[dim] = words.get(field::element_stride(dim)) + 1;
    if (dim == 0) continue;
    map.strides[dim] = words.get(field::stride_high(dim)) << 36 | words.get(field::stride_low(dim))
                                                                      << 4;
  }
  return map;
}

std::optional<TensorMap> decode_tensor_map(const TensorMapBytes& bytes) {
  const TensorMap map = read_tensor_map_fields(bytes);
  return tensor_map_fault(map).empty() ? std::optional(map) : std::nullopt;
}

}  // namespace hgemmsim
