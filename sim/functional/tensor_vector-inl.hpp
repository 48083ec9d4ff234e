// The vectorised form of tensor_arithmetic.cpp. A product of two halves is exact in f32, and so is
// its scaling by a power of two, after which conversion to an integer truncates as the hardware
// does. Highway includes this file once for each instruction set, hence the guard that toggles.
#if defined(HGEMMSIM_TENSOR_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HGEMMSIM_TENSOR_VECTOR_INL
#undef HGEMMSIM_TENSOR_VECTOR_INL
#else
#define HGEMMSIM_TENSOR_VECTOR_INL
#endif

#include <hwy/highway.h>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/tensor_arithmetic.hpp"

HWY_BEFORE_NAMESPACE();
namespace hgemmsim::functional::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Integers = hn::CappedTag<S32, 16>;

/// Scaled products are known to fit, so x86 can do without Highway's saturation.
inline hn::Vec<Integers> truncate(hn::Vec<Floats> value) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_cvttps_epi32(value.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvttps_epi32(value.raw)};
#else
  return hn::ConvertTo(Integers{}, value);
#endif
}

inline float power_of_two(S32 exponent) { return float_of((exponent + 127) << 23); }

// The exponent of a factor is held in a byte, with a bias, and is 0 for a zero. The sum of two is
// then the exponent of their product, and lies below all real ones if either factor is zero.
constexpr S32 kExponentBias = 79;

using Shorts = hn::CappedTag<std::int16_t, 32>;

inline hn::Vec<Shorts> biased_exponents(const std::int16_t* halves) {
  static_assert(kExponentBias == 15 + (1 << 6));
  const auto magnitude = hn::And(hn::LoadU(Shorts{}, halves), hn::Set(Shorts{}, 0x7fff));
  const auto non_zero = hn::Min(magnitude, hn::Set(Shorts{}, 1));
  return hn::Or(hn::Max(hn::ShiftRight<10>(magnitude), non_zero), hn::ShiftLeft<6>(non_zero));
}

/// The larger of each pair of bytes.
inline hn::Vec<Integers> max_bytes(hn::Vec<Integers> a, hn::Vec<Integers> b) {
#if HWY_TARGET == HWY_SCALAR
  U32 larger = 0;
  for (U32 byte = 0xff; byte != 0; byte <<= 8)
    larger |= std::max(hn::GetLane(a) & byte, hn::GetLane(b) & byte);
  return hn::Set(Integers{}, larger);
#else
  const hn::Repartition<std::uint8_t, Integers> bytes;
  return hn::BitCast(Integers{}, hn::Max(hn::BitCast(bytes, a), hn::BitCast(bytes, b)));
#endif
}

/// The largest product exponent among the four sums of biased exponents in each word.
inline hn::Vec<Integers> largest_exponent(hn::Vec<Integers> sums) {
  sums = max_bytes(sums, hn::ShiftRight<16>(sums));
  sums = max_bytes(sums, hn::ShiftRight<8>(sums));
  return hn::Sub(hn::And(sums, hn::Set(Integers{}, 0xff)), hn::Set(Integers{}, 2 * kExponentBias));
}

/// The product of two factors, aligned by `scale` and truncated.
inline hn::Vec<Integers> aligned_product(hn::Vec<Floats> a, hn::Vec<Floats> b,
                                         hn::Vec<Floats> scale) {
  return truncate(hn::Mul(hn::Mul(a, b), scale));
}

/// Finite halves, unpacked from words that each hold elements k and k + 1.
template <int kWords, bool kPairsWords = true>
struct Factors {
  static constexpr int kExponentWords = kPairsWords ? kWords / 2 : kWords;

  alignas(64) std::array<std::array<float, kWords>, 2> value;  ///< The first index is k % 2.
  /// Bytes 0 and 2 of word i are the biased exponents of input word i. If kPairsWords, bytes 1
  /// and 3 are those of input word i + kExponentWords.
  alignas(64) std::array<S32, kExponentWords> exponents;

  void unpack(const U32* HWY_RESTRICT words) {
    // Highway's loads and stores may alias any type.
    const auto* const halves = reinterpret_cast<const std::int16_t*>(words);
    for (std::size_t i = 0; i < 2 * kExponentWords; i += hn::Lanes(Shorts{})) {
      auto pairs = biased_exponents(halves + i);
      if constexpr (kPairsWords)
        pairs = hn::Or(pairs, hn::ShiftLeft<8>(biased_exponents(halves + i + kWords)));
      hn::Store(pairs, Shorts{}, reinterpret_cast<std::int16_t*>(exponents.data()) + i);
    }
    alignas(64) std::array<std::array<std::uint16_t, kWords>, 2> apart;
    for (int i = 0; i < kWords; ++i) {
      apart[0][i] = words[i];
      apart[1][i] = words[i] >> 16;
    }
    const Floats floats;
    const hn::Rebind<std::uint16_t, Floats> bits;
    const hn::Rebind<hwy::float16_t, Floats> narrow;
    for (int parity = 0; parity < 2; ++parity) {
      for (std::size_t i = 0; i < kWords; i += hn::Lanes(floats)) {
        const auto some = hn::BitCast(narrow, hn::Load(bits, &apart[parity][i]));
        hn::Store(hn::PromoteTo(floats, some), floats, &value[parity][i]);
      }
    }
  }
};

inline bool all_finite(std::span<const Row* const> fragment) {
  U32 overflow = 0;
  for (const Row* row : fragment) {
    for (const U32 pair : *row) overflow |= (pair & 0x7c007c00) + 0x04000400;
  }
  return (overflow & 0x80008000) == 0;
}

/// The fragments that a thread has unpacked lately. A GEMM multiplies each by several others.
/// All zeros is a valid state, in which each entry holds a fragment of zeros.
template <int kRegisters, class Unpacked>
class FragmentCache {
 public:
  /// Calls `unpack(Unpacked&)` unless the fragment is there. Returns null if it is not finite.
  template <class Unpack>
  const Unpacked* find(const Row* const* fragment, Unpack unpack) {
    const auto address = reinterpret_cast<std::uintptr_t>(fragment[0]);
    Entry& entry = entries_[address / sizeof(Entry::fragment) % entries_.size()];
    const hn::CappedTag<U32, kWarpSize> tag;
    auto difference = hn::Zero(tag);
    for (int r = 0; r < kRegisters; ++r) {
      for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(tag)) {
        difference = hn::Or(difference, hn::Xor(hn::Load(tag, &(*fragment[r])[i]),
                                                hn::Load(tag, &entry.fragment[r][i])));
      }
    }
    if (hn::AllTrue(tag, hn::Eq(difference, hn::Zero(tag)))) return &entry.unpacked;
    if (!all_finite({fragment, kRegisters})) return nullptr;
    for (int r = 0; r < kRegisters; ++r) {
      for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(tag))
        hn::Store(hn::Load(tag, &(*fragment[r])[i]), tag, &entry.fragment[r][i]);
    }
    unpack(entry.unpacked);
    return &entry.unpacked;
  }

 private:
  struct Entry {
    std::array<Row, kRegisters> fragment;
    Unpacked unpacked;
  };
  std::array<Entry, 8> entries_;
};

template <class Cache>
Cache& cache_of_thread() {
  thread_local Cache cache;
  return cache;
}

/// kCount dot products in progress. Each is c + products * 2^(exponent - fraction_bits).
template <int kCount, bool kF32>
struct Sums {
  alignas(64) std::array<U32, kCount> c;  ///< In the accumulator's format.
  alignas(64) std::array<S32, kCount> exponent;
  alignas(64) std::array<float, kCount> scale;
  alignas(64) std::array<S32, kCount> products;

  /// Raises `exponent`, the products' largest, to cover c, and computes the alignment scale.
  void align(const TensorArithmetic& arithmetic) {
    // No product lies below 2^-28, and finish() returns a smaller f32 addend unchanged.
    const S32 floor = kF32 ? kMinExponent : std::max(arithmetic.f16_exponent_floor, kMinExponent);
    const S32 fraction_bits = arithmetic.fraction_bits;
    for (int i = 0; i < kCount; ++i) {
      const S32 field = kF32 ? c[i] >> 23 & 0xff : c[i] >> 10 & 31;
      const S32 of_half = (c[i] & 0x7fff) == 0 ? floor : std::max(field, 1) - 15;
      exponent[i] =
          std::max(std::max(exponent[i], floor), kF32 ? std::min(field, 254) - 127 : of_half);
      scale[i] = power_of_two(fraction_bits - exponent[i]);
    }
  }

  /// Adds c to the products, and leaves the rounded sum in c.
  void finish(const TensorArithmetic& arithmetic) {
    if (!kF32 || !try_finish_ordinary()) finish_any(arithmetic);
  }

 private:
  static constexpr S32 kMinExponent = -64;

  /// Finishes sums in f32. Returns false, having done nothing, if any exponent is extreme, as with
  /// an infinity or a NaN, or if a sum may need 33 bits.
  bool try_finish_ordinary() {
    const Floats floats;
    const Integers tag;
    auto lowest = hn::Zero(tag);
    auto highest = hn::Zero(tag);
    auto widest = hn::Zero(tag);
    for (std::size_t i = 0; i < kCount; i += hn::Lanes(tag)) {
      lowest = hn::Min(lowest, hn::Load(tag, &exponent[i]));
      highest = hn::Max(highest, hn::Load(tag, &exponent[i]));
      widest = hn::Max(widest, hn::Abs(hn::Load(tag, &products[i])));
    }
    // An aligned addend is below 2^26.
    if (!hn::AllTrue(tag, hn::And(hn::And(hn::Gt(lowest, hn::Set(tag, kMinExponent)),
                                          hn::Lt(highest, hn::Set(tag, 127))),
                                  hn::Lt(widest, hn::Set(tag, 31 << 26)))))
      return false;
    const hn::RebindToUnsigned<Integers> words;
    for (std::size_t i = 0; i < kCount; i += hn::Lanes(tag)) {
      const auto up = hn::Load(floats, &scale[i]);
      const auto addend = hn::BitCast(floats, hn::Load(words, &c[i]));
      const auto sum = hn::Add(hn::Load(tag, &products[i]), truncate(hn::Mul(addend, up)));
      const auto magnitude = hn::Abs(sum);
      const auto cut = hn::ConvertTo(floats, hn::AndNot(hn::ShiftRight<24>(magnitude), magnitude));
      // The bits of a power of two and of its reciprocal add up to twice those of 1.
      const auto down = hn::Or(hn::Sub(hn::Set(tag, 254 << 23), hn::BitCast(tag, up)),
                               hn::And(sum, hn::Set(tag, INT32_MIN)));
      hn::Store(hn::BitCast(words, hn::Mul(cut, hn::BitCast(floats, down))), words, &c[i]);
    }
    return true;
  }

  void finish_any(const TensorArithmetic& arithmetic) {
    const S32 fraction_bits = arithmetic.fraction_bits;
    for (int i = 0; i < kCount; ++i) {
      const float addend = kF32 ? float_of(c[i]) : half_to_float(c[i]);
      const U32 special = (bits_of(addend) & kFloatInfinity) == kFloatInfinity ? ~0U : 0U;
      const auto cut = static_cast<S32>(float_of(bits_of(addend) & ~special) * scale[i]);
      const float sum = to_float(products[i], cut, exponent[i] - fraction_bits);
      const U32 keep = kF32 && exponent[i] == kMinExponent ? ~0U : special;
      const U32 wide = (canonical_bits(addend) & keep) | (bits_of(sum) & ~keep);
      const U32 bits = kF32 ? wide : float_to_half(float_of(wide));
      c[i] = bits == (kF32 ? kSignBit : 0x8000) ? 0 : bits;
    }
  }

  /// (a + b) * 2^unit, where the sum may need 33 bits: truncated for f32, rounded to odd for f16.
  static float to_float(S32 a, S32 b, S32 unit) {
    const U32 wrapped = static_cast<U32>(a) + b;
    const U32 negative = static_cast<S32>((a & b) | ((a | b) & wrapped)) >> 31;
    const U32 magnitude = (wrapped ^ negative) - negative;
    const float scale = float_of(bits_of(power_of_two(unit)) | (negative & kSignBit));
    // With the bit after the leading 24 cleared, rounding to nearest truncates.
    if constexpr (kF32) return static_cast<float>(magnitude & ~(magnitude >> 24)) * scale;
    const S32 above_24_bits = bits_of(static_cast<float>(static_cast<S32>(magnitude >> 24))) >> 23;
    const S32 dropped = std::max(above_24_bits - 126, 0);
    const U32 kept = magnitude >> dropped;
    const S32 rounded = kept << dropped == magnitude ? kept : kept | 1;
    return rounded * power_of_two(dropped) * scale;
  }
};

/// An m16n8 product. A and the sums are held by columns, so that a vector is part of a column.
template <int kDepth, bool kF32>
class Tile {
 public:
  static bool multiply(const MmaOperands& operands, const TensorArithmetic& arithmetic,
                       MmaTarget d) {
    const A* const left =
        cache_of_thread<FragmentCache<kDepth / 4, A>>().find(operands.a.data(), [&](A& a) {
          alignas(64) std::array<U32, kRows * kDepth / 2> words;
          for (int r = 0; r < kDepth / 4; ++r)
            to_columns(*operands.a[r], &words[r / 2 * 4 * kRows + r % 2 * 8], kRows);
          a.unpack(words.data());
        });
    const B* const right =
        cache_of_thread<FragmentCache<kDepth / 8, B>>().find(operands.b.data(), [&](B& b) {
          alignas(64) std::array<U32, kColumns * kDepth / 2> words;
          for (int r = 0; r < kDepth / 8; ++r) {
            for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(Words{}))
              hn::Store(hn::Load(Words{}, &(*operands.b[r])[i]), Words{},
                        &words[r * kWarpSize + i]);
          }
          b.unpack(words.data());
        });
    if (left == nullptr || right == nullptr) return false;
    const A& a = *left;
    const B& b = *right;

    TileSums sums;
    load(operands, sums);
    const int block = std::min(arithmetic.products_per_sum, kDepth);
    // The usual lengths of a sum, as constants, unroll.
    if (block == kDepth) {
      accumulate<kDepth>(a, b, 0, kDepth, arithmetic, sums);
    } else {
      for (int first = 0; first < kDepth; first += block) {
        const int end = std::min(first + block, kDepth);
        block == kDepth / 2 ? accumulate<kDepth / 2>(a, b, first, end, arithmetic, sums)
                            : accumulate<0>(a, b, first, end, arithmetic, sums);
      }
    }
    store(sums, d);
    return true;
  }

 private:
  static constexpr int kRows = 16;
  static constexpr int kColumns = 8;
  using A = Factors<kRows * kDepth / 2, kDepth == 16>;
  using B = Factors<kColumns * kDepth / 2, kDepth == 16>;
  using TileSums = Sums<kRows * kColumns, kF32>;
  using Words = hn::CappedTag<U32, 8>;

  static U32 a_index(U32 row, U32 k) { return k / 2 * kRows + row; }
  /// The index of element k of column 0. Later columns follow at a stride of 4.
  static U32 b_index(U32 k) { return k / 8 * kWarpSize + k % 8 / 2; }

  /// Lane 4g + t of a fragment's register is row g of column t.
  static void to_columns(const Row& fragment, U32* columns, int pitch) {
    for (std::size_t g = 0; g < 8; g += hn::Lanes(Words{})) {
      hn::Vec<Words> t0, t1, t2, t3;  // NOLINT(readability-isolate-declaration)
      hn::LoadInterleaved4(Words{}, &fragment[4 * g], t0, t1, t2, t3);
      hn::Store(t0, Words{}, columns + g);
      hn::Store(t1, Words{}, columns + g + pitch);
      hn::Store(t2, Words{}, columns + g + 2 * pitch);
      hn::Store(t3, Words{}, columns + g + 3 * pitch);
    }
  }

  static void from_columns(const U32* columns, int pitch, Row& fragment) {
    for (std::size_t g = 0; g < 8; g += hn::Lanes(Words{})) {
      hn::StoreInterleaved4(hn::Load(Words{}, columns + g), hn::Load(Words{}, columns + g + pitch),
                            hn::Load(Words{}, columns + g + 2 * pitch),
                            hn::Load(Words{}, columns + g + 3 * pitch), Words{}, &fragment[4 * g]);
    }
  }

  /// Where value `v` of lane 0 lies among the sums.
  static int sum_index(int v) { return v % 2 * kRows + v / 2 * 8; }

  static void load(const MmaOperands& operands, TileSums& sums) {
    for (int v = 0; v < 4; ++v) {
      Row halves;
      for (int lane = 0; lane < kWarpSize && !kF32; ++lane)
        halves[lane] = (*operands.c[v / 2])[lane] >> 16 * (v % 2) & 0xffff;
      to_columns(kF32 ? *operands.c[v] : halves, &sums.c[sum_index(v)], 2 * kRows);
    }
  }

  static void store(const TileSums& sums, MmaTarget d) {
    for (int v = 0; v < 4; ++v) from_columns(&sums.c[sum_index(v)], 2 * kRows, d[v]);
    for (int lane = 0; lane < kWarpSize && !kF32; ++lane) {
      d[0][lane] = join_halves(d[0][lane], d[1][lane]);
      d[1][lane] = join_halves(d[2][lane], d[3][lane]);
    }
  }

  /// Adds the products from `first` until `end`, of which there are kLength unless that is 0.
  template <int kLength>
  static void accumulate(const A& a, const B& b, int first, int end,
                         const TensorArithmetic& arithmetic, TileSums& sums) {
    find_exponents(a, b, first, end, sums);
    sums.align(arithmetic);
    add_products<kLength>(a, b, first, end, sums);
    sums.finish(arithmetic);
  }

  static void find_exponents(const A& a, const B& b, int first, int end, TileSums& sums) {
    // Word j of a row or a column has the exponents of k = 2j, 2j + 8, 2j + 1 and 2j + 9.
    const U32 summed = (1U << end) - (1U << first);
    const Integers tag;
    for (std::size_t row = 0; row < kRows; row += hn::Lanes(tag)) {
      const auto of_a = [&](int j) {
        const U32 ks = summed >> 2 * j;
        const U32 mask = ((ks & 0x101) | (ks & 0x202) << 15) * 0xff;
        return hn::And(hn::Load(tag, &a.exponents[j * kRows + row]), hn::Set(tag, mask));
      };
      const std::array<hn::Vec<Integers>, 4> rows = {of_a(0), of_a(1), of_a(2), of_a(3)};
      for (int n = 0; n < kColumns; ++n) {
        const auto sum = [&](int j) {
          return hn::Add(rows[j], hn::Set(tag, b.exponents[4 * n + j]));
        };
        const auto largest = max_bytes(max_bytes(sum(0), sum(1)), max_bytes(sum(2), sum(3)));
        hn::Store(largest_exponent(largest), tag, &sums.exponent[n * kRows + row]);
      }
    }
  }

  template <int kLength>
  static void add_products(const A& a, const B& b, int first, int end, TileSums& sums) {
    const Floats tag;
    // A constant length is a multiple of 4, so its indices are offsets from those of `first`.
    const int origin = kLength == 0 ? 0 : first;
    for (std::size_t row = 0; row < kRows; row += hn::Lanes(tag)) {
      for (int n = 0; n < kColumns; ++n) {
        const auto scale = hn::Load(tag, &sums.scale[n * kRows + row]);
        const std::size_t in_a = a_index(row, origin);
        const std::size_t in_b = b_index(origin) + 4 * n;
        auto total = hn::Zero(Integers{});
        for (int k = first - origin; k < (kLength == 0 ? end : kLength); ++k) {
          total = hn::Add(total,
                          aligned_product(hn::Load(tag, &a.value[k & 1][in_a + a_index(0, k)]),
                                          hn::Set(tag, b.value[k & 1][in_b + b_index(k)]), scale));
        }
        hn::Store(total, Integers{}, &sums.products[n * kRows + row]);
      }
    }
  }
};

/// One step of Volta's m8n8k4. Each dot product has its own copy of its inputs.
template <bool kF32>
class OctetStep {
 public:
  static bool multiply(const MmaOperands& operands, const TensorArithmetic& arithmetic,
                       MmaTarget d) {
    if (!all_finite({operands.a.data(), 2}) || !all_finite(operands.b)) return false;
    const MatrixShape& shape = operands.shape;
    const Lines rows = by_lines(operands.a[0], operands.a[1], shape.a_column_major);
    const Lines columns = by_lines(operands.b[0], operands.b[1], shape.b_row_major);
    // A lane's values of one step all lie in one row.
    Pairs a;
    a.unpack(spread(rows, kRowOwner[shape.step * kValues]).data());
    for (int v = 0; v < kValues; ++v) {
      const int value = shape.step * kValues + v;
      Pairs b;
      b.unpack(spread(columns, kColumnOwner[value]).data());
      Sums<kWarpSize, kF32> sums;
      const Row& c = *operands.c[kF32 ? v : v / 2];
      for (int i = 0; i < kWarpSize; ++i) sums.c[i] = kF32 ? c[i] : c[i] >> 16 * (v % 2) & 0xffff;
      accumulate(a, b, arithmetic, sums);
      Row& result = d[kF32 ? v : v / 2];
      for (int i = 0; i < kWarpSize; ++i) {
        result[i] = kF32 || v % 2 == 0 ? sums.c[i] : join_halves(result[i], sums.c[i]);
      }
    }
    return true;
  }

 private:
  static constexpr int kValues = kF32 ? 2 : 4;
  /// For each lane, k = 0 and 1 of a row or a column; then for each lane, k = 2 and 3.
  using Lines = std::array<U32, 2 * kWarpSize>;
  using Pairs = Factors<2 * kWarpSize>;
  using Owners = std::array<std::array<S32, kWarpSize>, 8>;

  /// For each value of each lane's accumulator, the lane that holds its row of A or column of B.
  static constexpr Owners owners(int (*line)(int, int, bool)) {
    Owners table{};
    for (int v = 0; v < 8; ++v) {
      for (int i = 0; i < kWarpSize; ++i) table[v][i] = octet::lane_at(i, line(i, v, kF32));
    }
    return table;
  }
  static constexpr Owners kRowOwner = owners(octet::row);
  static constexpr Owners kColumnOwner = owners(octet::column);

  /// Arranges an operand as Lines. If `across`, the 4x4 halves of each four lanes are transposed.
  static Lines by_lines(const Row* first, const Row* second, bool across) {
    Lines lines;
    std::ranges::copy(*first, lines.begin());
    std::ranges::copy(*second, lines.begin() + kWarpSize);
    for (int quad = 0; quad < kWarpSize && across; quad += 4) {
      for (int i = 0; i < 8; ++i) {
        const U32* pair = &(*(i % 4 < 2 ? first : second))[quad + i / 4 * 2];
        lines[i / 4 * kWarpSize + quad + i % 4] =
            join_halves(pair[0] >> 16 * (i % 2), pair[1] >> 16 * (i % 2));
      }
    }
    return lines;
  }

  static Lines spread(const Lines& lines, const std::array<S32, kWarpSize>& owner) {
    const hn::CappedTag<U32, kWarpSize / 2> tag;
    Lines copies;
    for (std::size_t i = 0; i < copies.size(); i += hn::Lanes(tag)) {
      // An owner is in the lane's own group of four, or in the group 16 lanes away.
      const std::size_t lane = i % kWarpSize;
      const auto from = hn::LoadU(hn::RebindToSigned<decltype(tag)>{}, &owner[lane]);
      const auto within =
          hn::And(from, hn::Set(hn::RebindToSigned<decltype(tag)>{}, hn::Lanes(tag) - 1));
      const std::size_t source = i - lane + (owner[lane] & ~(hn::Lanes(tag) - 1));
      hn::StoreU(
          hn::TableLookupLanes(hn::LoadU(tag, &lines[source]), hn::IndicesFromVec(tag, within)),
          tag, &copies[i]);
    }
    return copies;
  }

  static void accumulate(const Pairs& a, const Pairs& b, const TensorArithmetic& arithmetic,
                         Sums<kWarpSize, kF32>& sums) {
    const Floats tag;
    const Integers integers;
    for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(tag)) {
      const auto both =
          hn::Add(hn::Load(integers, &a.exponents[i]), hn::Load(integers, &b.exponents[i]));
      hn::Store(largest_exponent(both), integers, &sums.exponent[i]);
    }
    sums.align(arithmetic);
    for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(tag)) {
      auto total = hn::Zero(integers);
      for (int k = 0; k < 4; ++k) {
        const std::size_t at = k / 2 * kWarpSize + i;
        total = hn::Add(total, aligned_product(hn::Load(tag, &a.value[k % 2][at]),
                                               hn::Load(tag, &b.value[k % 2][at]),
                                               hn::Load(tag, &sums.scale[i])));
      }
      hn::Store(total, integers, &sums.products[i]);
    }
    sums.finish(arithmetic);
  }
};

template <class Product>
HWY_NOINLINE HWY_FLATTEN bool multiply(const MmaOperands& operands,
                                       const TensorArithmetic& arithmetic, MmaTarget d) {
  return Product::multiply(operands, arithmetic, d);
}

template <bool kF32>
bool multiply_by_shape(const MmaOperands& operands, const TensorArithmetic& arithmetic,
                       MmaTarget d) {
  if (operands.shape.k == 16) return multiply<Tile<16, kF32>>(operands, arithmetic, d);
  if (operands.shape.k == 8) return multiply<Tile<8, kF32>>(operands, arithmetic, d);
  return arithmetic.products_per_sum >= 4 && multiply<OctetStep<kF32>>(operands, arithmetic, d);
}

inline bool try_mma(const MmaOperands& operands, const TensorArithmetic& arithmetic, MmaTarget d) {
  // A scaled product is below 2^(fraction_bits + 2), and an f32 accumulator must not be cut.
  if (arithmetic.fraction_bits < 23 || arithmetic.fraction_bits > 25) return false;
  return operands.accumulator == Type::f32 ? multiply_by_shape<true>(operands, arithmetic, d)
                                           : multiply_by_shape<false>(operands, arithmetic, d);
}

}  // namespace hgemmsim::functional::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
