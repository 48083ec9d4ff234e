#include "sim/workload/element_type.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "sim/base/half.hpp"
#include "sim/base/numbers.hpp"

namespace hgemmsim {
namespace {

// A codec defines a type's storage, its conversion to a value, and how 24 random bits become an
// element.
template <class T>
struct NativeCodec {
  using Stored = T;
  static double decode(T stored) { return stored; }
  static T from_random(std::int32_t bits) {
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(bits) * T{0x1p-23} - 1;
    return static_cast<T>(bits);
  }
};

template <auto kToFloat, auto kFromFloat>
struct NarrowFloatCodec {
  using Stored = std::uint16_t;
  static float decode(Stored stored) { return kToFloat(stored); }
  static Stored from_random(std::int32_t bits) {
    return kFromFloat(NativeCodec<float>::from_random(bits));
  }
};

/// e4m3 has no infinity, and one NaN of each sign. e5m2 is the upper byte of an f16.
template <bool kIsE4m3>
struct Float8Codec {
  using Stored = std::uint8_t;
  /// An f16 with the same bits in its fields has this many times the value, since the biases
  /// differ.
  static constexpr float kAsHalf = kIsE4m3 ? 0x1p-8F : 1;
  static constexpr int kShift = kIsE4m3 ? 7 : 8;

  static float decode(Stored stored) {
    if (kIsE4m3 && (stored & 0x7f) == 0x7f) return std::numeric_limits<float>::quiet_NaN();
    return half_to_float((stored & 0x80) << 8 | (stored & 0x7f) << kShift) / kAsHalf;
  }
  /// Rounds once, to nearest: first to odd in f16, which has enough further bits.
  static Stored from_random(std::int32_t bits) {
    const float value = NativeCodec<float>::from_random(bits) * kAsHalf;
    const float size = std::abs(value);
    std::uint32_t half = float_to_half(size);
    const float rounded = half_to_float(half);
    if (rounded != size) half = (half - (rounded > size ? 1 : 0)) | 1;
    const std::uint32_t magnitude =
        (half + (1U << (kShift - 1)) - 1 + (half >> kShift & 1)) >> kShift;
    return magnitude | (value < 0 ? 0x80 : 0);
  }
};

template <class Visit>
void with_codec(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::f16:
      return visit(NarrowFloatCodec<half_to_float, float_to_half>{});
    case ElementType::bf16:
      return visit(NarrowFloatCodec<bfloat_to_float, float_to_bfloat>{});
    case ElementType::f32:
      return visit(NativeCodec<float>{});
    case ElementType::f64:
      return visit(NativeCodec<double>{});
    case ElementType::i8:
      return visit(NativeCodec<std::int8_t>{});
    case ElementType::u8:
      return visit(NativeCodec<std::uint8_t>{});
    case ElementType::i32:
      return visit(NativeCodec<std::int32_t>{});
    case ElementType::u32:
      return visit(NativeCodec<std::uint32_t>{});
    case ElementType::e4m3:
      return visit(Float8Codec<true>{});
    case ElementType::e5m2:
      return visit(Float8Codec<false>{});
  }
}

template <class T>
void decode_as(ElementType type, const std::byte* data, std::uint64_t first, std::span<T> values) {
  with_codec(type, [&]<class Codec>(Codec) {
    const auto* stored = reinterpret_cast<const typename Codec::Stored*>(data) + first;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<T>(Codec::decode(stored[i]));
  });
}

}  // namespace

void decode_elements(ElementType type, const std::byte* data, std::uint64_t first,
                     std::span<double> values) {
  decode_as(type, data, first, values);
}

void decode_elements(ElementType type, const std::byte* data, std::uint64_t first,
                     std::span<float> values) {
  decode_as(type, data, first, values);
}

double decode_element(ElementType type, const std::byte* data, std::uint64_t index) {
  double value = 0;
  decode_elements(type, data, index, {&value, 1});
  return value;
}

void fill_random(ElementType type, std::uint64_t seed, std::span<std::byte> data) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  constexpr std::size_t kBatch = 256;
  with_codec(type, [&]<class Codec>(Codec) {
    // Mixing and converting are separate loops so that the second vectorises on any host.
    std::array<std::int32_t, kBatch> bits;
    std::array<typename Codec::Stored, kBatch> elements;
    std::uint64_t state = (seed << 48) * kGoldenRatio;
    for (std::size_t at = 0; at < data.size(); at += sizeof elements) {
      for (std::int32_t& next : bits) next = mix_bits(state += kGoldenRatio) >> 40;
      for (std::size_t i = 0; i < kBatch; ++i) elements[i] = Codec::from_random(bits[i]);
      std::memcpy(&data[at], elements.data(), std::min(sizeof elements, data.size() - at));
    }
  });
}

}  // namespace hgemmsim
