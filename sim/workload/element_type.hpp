#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace hgemmsim {

enum class ElementType : std::uint8_t { f16, bf16, f32, f64, i8, u8, i32, u32, e4m3, e5m2 };

struct ElementTraits {
  std::string_view name;
  /// The `descr` of a .npy file. NumPy has no bf16 and no 8-bit floats, so it holds their bits.
  std::string_view numpy;
  int bytes;
  int precision;     ///< Significant bits of a float; 0 for an integer.
  int min_exponent;  ///< Exponent of the smallest normal float.
};

constexpr std::array<ElementTraits, 10> kElementTraits = {{
    {"f16", "<f2", 2, 11, -14},
    {"bf16", "<u2", 2, 8, -126},
    {"f32", "<f4", 4, 24, -126},
    {"f64", "<f8", 8, 53, -1022},
    {"i8", "|i1", 1, 0, 0},
    {"u8", "|u1", 1, 0, 0},
    {"i32", "<i4", 4, 0, 0},
    {"u32", "<u4", 4, 0, 0},
    {"e4m3", "|u1", 1, 4, -6},
    {"e5m2", "|u1", 1, 3, -14},
}};

constexpr const ElementTraits& element_traits(ElementType type) {
  return kElementTraits[static_cast<int>(type)];
}

/// Reads consecutive elements of `data`, from `first` on. Doubles hold every type exactly.
void decode_elements(ElementType type, const std::byte* data, std::uint64_t first,
                     std::span<double> values);
void decode_elements(ElementType type, const std::byte* data, std::uint64_t first,
                     std::span<float> values);
double decode_element(ElementType type, const std::byte* data, std::uint64_t index);

/// Fills `data` with the workload format's `random` sequence.
void fill_random(ElementType type, std::uint64_t seed, std::span<std::byte> data);

}  // namespace hgemmsim
