#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/isa/operand.hpp"

namespace hgemmsim {

constexpr int kTensorMapBytes = 128;
constexpr int kTensorMapAlignment = 64;
constexpr int kMaxTensorRank = 5;

/// The element type of a tensor map.
struct TensorElement {
  std::string_view name;  ///< Its spelling in workload files.
  Type type;
  bool flush_to_zero = false;  ///< Reductions flush subnormal numbers.
};

/// In the order of the driver's CUtensorMapDataType.
constexpr auto kTensorElements = std::to_array<TensorElement>({{"u8", Type::u8},
                                                               {"u16", Type::u16},
                                                               {"u32", Type::u32},
                                                               {"i32", Type::s32},
                                                               {"u64", Type::u64},
                                                               {"i64", Type::s64},
                                                               {"f16", Type::f16},
                                                               {"f32", Type::f32},
                                                               {"f64", Type::f64},
                                                               {"bf16", Type::bf16},
                                                               {"f32_ftz", Type::f32, true},
                                                               {"tf32", Type::tf32},
                                                               {"tf32_ftz", Type::tf32, true}});

/// A TMA descriptor: the arguments of cuTensorMapEncodeTiled. Dimension 0 is the innermost.
struct TensorMap {
  template <class T>
  using Extents = std::array<T, kMaxTensorRank>;

  std::uint64_t address = 0;
  Type type = Type::f16;  ///< u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16 or tf32.
  int rank = 1;
  Extents<std::uint64_t> dims{1, 1, 1, 1, 1};
  Extents<std::uint64_t> strides{};  ///< In bytes. The first is unused, and 0.
  Extents<std::uint32_t> box{1, 1, 1, 1, 1};
  Extents<std::uint32_t> element_strides{1, 1, 1, 1, 1};
  int swizzle = 0;             ///< The swizzle's span in bytes: 0, 32, 64 or 128.
  bool fill_nan = false;       ///< Elements out of bounds are read as NaN, not zero.
  bool flush_to_zero = false;  ///< As in TensorElement.
  int interleave = 0;          ///< In bytes: 0, 16 or 32. Only maps without it can be used.

  bool operator==(const TensorMap&) const = default;
};

using TensorMapBytes = std::array<std::byte, kTensorMapBytes>;

/// The index of the map's type in kTensorElements; the size of that table if it has none.
std::size_t element_index(const TensorMap& map);

/// The driver's rule that the map breaks; empty if there is none.
std::string tensor_map_fault(const TensorMap& map);
/// Why the map's box does not fit an SM's shared memory; empty if it fits. The map must be valid.
std::string box_size_fault(const TensorMap& map, std::uint64_t shared_bytes);

/// The descriptor's 128 bytes. The map must be valid.
TensorMapBytes encode_tensor_map(const TensorMap& map);
/// Decodes a descriptor's fields without checking them.
TensorMap read_tensor_map_fields(const TensorMapBytes& bytes);
/// Decodes a descriptor; none if it is not a valid map.
std::optional<TensorMap> decode_tensor_map(const TensorMapBytes& bytes);

/// The swizzled address of a byte of shared memory. The pattern depends on the absolute address.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t span) {
  return span == 0 ? address : address ^ (address >> 3 & (span - 16));
}

}  // namespace hgemmsim
