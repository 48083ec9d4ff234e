#pragma once

#include <bit>
#include <cstdint>

// Conversions of 16-bit floats. They are free of branches so that loops over them vectorise.
namespace hgemmsim {

/// Converts the binary16 value in the low 16 bits of `half`, exactly. The high bits are ignored.
constexpr float half_to_float(std::uint32_t half) {
  const std::uint32_t shifted = (half & 0x7fff) << 13;
  const std::uint32_t exponent = half & 0x7c00;
  const std::uint32_t normal = shifted + (exponent == 0x7c00 ? 224U << 23 : 112U << 23);
  const auto subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted + (113U << 23)) - 0x1p-14F);
  const std::uint32_t is_subnormal = exponent == 0 ? ~0U : 0U;
  return std::bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                              (half & 0x8000) << 16);
}

/// Rounds to nearest even. Every NaN becomes 0x7fff, as on the GPU.
constexpr std::uint32_t float_to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffff;
  // Adding 0.5 leaves the subnormal's rounded digits at the bottom of the sum.
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
  const std::uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t is_subnormal = magnitude < 113U << 23 ? ~0U : 0U;
  const std::uint32_t rounded = (subnormal & is_subnormal) | (normal & ~is_subnormal);
  const std::uint32_t result = (rounded < 0x7c00 ? rounded : 0x7c00) | (bits >> 16 & 0x8000);
  return magnitude > 0x7f800000 ? 0x7fff : result;
}

constexpr float bfloat_to_float(std::uint32_t bfloat) { return std::bit_cast<float>(bfloat << 16); }

/// Rounds to nearest even. Every NaN becomes 0x7fff, as on the GPU.
constexpr std::uint32_t float_to_bfloat(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace hgemmsim
